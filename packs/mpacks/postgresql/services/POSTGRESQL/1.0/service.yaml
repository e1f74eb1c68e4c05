schema: 1
name: postgresql
display_name: PostgreSQL
description: A relational database
user: howdah-postgresql

software:
  name: postgresql
  default: system
  versions:
    system:
      packages: {apt: [postgresql], dnf: [postgresql-server]}
      find: ["/usr/lib/postgresql/*", "/usr/pgsql-*", /usr]
      suppress: [pg_createcluster]
  expect: [bin/postgres, bin/initdb, bin/psql, bin/pg_dump, bin/pg_dumpall, bin/pg_restore]
  observe: {command: ["{{.Software.Home}}/bin/postgres", --version], pattern: '\(PostgreSQL\) (\S+)'}

config:
  postgresql-env:
    properties:
      port: {type: port, min: 1, default: 5432}
      database:
        default: app
        description: The database that is created and published
        warn_on_change: unless it exists, a new, empty database is created and published; the old one stays, with its data
      user:
        default: app
        description: The role that owns it
        warn_on_change: the new role gets the database and is published; the old one stays, keeps its password and still owns its tables
      password: {type: secret, description: That role's password}
      superuser: {type: bool, default: false, description: Whether that role is a superuser}
      locale:
        default: C.UTF-8
        description: The default locale of databases. It counts only when the data is created
        warn_on_change: it has no effect on existing data, nor on databases that are added to it
      backup_dir: {default: "{{index .DataPaths 0}}/backups", description: Where backups go. The service's user must be able to write there}
  postgresql-conf:
    properties:
      content: {type: content, default_file: postgresql.conf, description: The whole of postgresql.conf}
  pg-hba:
    properties:
      content: {type: content, default_file: pg_hba.conf, description: The whole of pg_hba.conf}
  pg-ident:
    properties:
      content: {type: content, default_file: pg_ident.conf, description: The whole of pg_ident.conf}

# A change here restarts the server, so what setup can change is in files.
env:
  PROGRAM_DIR: "{{.Software.Home}}/bin"
  ADDRESS: "{{.Host.IP}}"
  PORT: '{{.Port "client"}}'
  CONF_DIR: "{{.Dirs.Conf}}"
  WORK_DIR: "{{.Dirs.Work}}"
  DATA_DIR: "{{index .DataPaths 0}}"

components:
  server:
    count: {min: 1, max: 1, default: [1], fixed: true}
    ports:
      client: {setting: postgresql-env/port}
    data: {}
    files:
      postgresql.conf:
        content: postgresql-conf/content
        activation: reload
        fill:
          address: "{{.Host.IP}}"
          port: '{{.Port "client"}}'
          cluster: "{{.Cluster}}"
        # Every setting whose context is postmaster in any version from 14 to 18, with its value.
        restart_when: "(?im)^[ \\t]*(?P<key>\
          archive_mode|autovacuum_freeze_max_age|autovacuum_max_workers|autovacuum_multixact_freeze_max_age|\
          autovacuum_worker_slots|bonjour|bonjour_name|cluster_name|commit_timestamp_buffers|config_file|\
          data_directory|data_sync_retry|debug_io_direct|dynamic_shared_memory_type|event_source|external_pid_file|\
          hba_file|hot_standby|huge_page_size|huge_pages|ident_file|ignore_invalid_pages|io_max_combine_limit|\
          io_max_concurrency|io_method|jit_provider|listen_addresses|logging_collector|\
          max_active_replication_origins|max_connections|max_files_per_process|max_locks_per_transaction|\
          max_logical_replication_workers|max_notify_queue_pages|max_pred_locks_per_transaction|\
          max_prepared_transactions|max_replication_slots|max_wal_senders|max_worker_processes|\
          min_dynamic_shared_memory|multixact_member_buffers|multixact_offset_buffers|notify_buffers|\
          old_snapshot_threshold|pg_prewarm[.]autoprewarm|pg_stat_statements[.]max|port|recovery_target|\
          recovery_target_action|recovery_target_inclusive|recovery_target_lsn|recovery_target_name|\
          recovery_target_time|recovery_target_timeline|recovery_target_xid|reserved_connections|serializable_buffers|\
          shared_buffers|shared_memory_type|shared_preload_libraries|subtransaction_buffers|\
          superuser_reserved_connections|trace_connection_negotiation|track_activity_query_size|track_commit_timestamp|\
          transaction_buffers|unix_socket_directories|unix_socket_group|unix_socket_permissions|wal_buffers|\
          wal_decode_buffer_size|wal_level|wal_log_hints\
          )(?:[ \\t=]+([^\\s#'=]+)|[ \\t=]*'((?:[^'\\\\\\n]|\\\\.|'')*)')"
      pg_hba.conf:
        content: pg-hba/content
        activation: reload
        fill:
          address: "{{.Host.IP}}"
          database: '{{.Config "postgresql-env/database"}}'
          user: '{{.Config "postgresql-env/user"}}'
      pg_ident.conf:
        content: pg-ident/content
        activation: reload
        fill:
          user: '{{.Config "postgresql-env/user"}}'
      managed/database: {text: '{{.Config "postgresql-env/database"}}', activation: reload}
      managed/user: {text: '{{.Config "postgresql-env/user"}}', activation: reload}
      managed/password: {text: '{{.Config "postgresql-env/password"}}', activation: reload}
      managed/superuser: {text: '{{.Config "postgresql-env/superuser"}}', activation: reload}
      bin/common.sh: {copy: common.sh, activation: none}
      bin/validate.sh: {copy: validate.sh, activation: none}
      bin/validate-values.sh: {copy: validate-values.sh, activation: none}
      bin/validate-settings.sh: {copy: validate-settings.sh, activation: none}
      bin/validate-access.sh: {copy: validate-access.sh, activation: none}
      bin/init.sh: {copy: init.sh, activation: none}
      bin/start.sh: {copy: start.sh, activation: none}
      bin/reload.sh: {copy: reload.sh, activation: none}
      bin/setup.sh: {copy: setup.sh, activation: none}
      bin/check.sh: {copy: check.sh, activation: none}
      bin/backup.sh: {copy: backup.sh, activation: none}
      bin/list-backups.sh: {copy: list-backups.sh, activation: none}
      bin/restore.sh: {copy: restore.sh, activation: none}
      bin/drop-replaced.sh: {copy: drop-replaced.sh, activation: none}
    validate:
      command: [sh, "{{.Dirs.Staged}}/bin/validate.sh", '{{.Config "postgresql-env/locale"}}', '{{.Config "postgresql-env/backup_dir"}}']
      timeout_seconds: 120
    init:
      verb: initdb
      run: {command: [sh, "{{.Dirs.Conf}}/bin/init.sh", '{{.Config "postgresql-env/locale"}}']}
      evidence: [pgdata/PG_VERSION, pgdata/global/pg_control]
    # Recovery after a crash, and the last checkpoint before a stop, can both take a while.
    process: {command: [sh, "{{.Dirs.Conf}}/bin/start.sh"], timeout_seconds: 900}
    stop_signal: INT
    stop_seconds: 600
    restart_cost: every session is ended, and its open transaction is rolled back
    reload: {command: [sh, "{{.Dirs.Conf}}/bin/reload.sh"], timeout_seconds: 60}
    health:
      # It begins a login. Being asked for a password, or refused by pg_hba.conf or for want of a
      # free connection, shows a server that is neither starting, recovering nor stopping.
      - name: it accepts connections
        tcp: '{{.Bind "client"}}'
        send: "\0\0\0\x1b\0\x03\0\0user\0howdah_probe\0\0"
        expect: '^R|\x00C(28000|53300)\x00'
    setup:
      - run: {command: [sh, "{{.Dirs.Conf}}/bin/setup.sh"], timeout_seconds: 60}

record:
  PGHOST:
    text: '{{(.First "server").Host.Address}}'
  PGPORT:
    text: '{{(.First "server").Port "client"}}'
  PGDATABASE:
    text: '{{(.First "server").Config "postgresql-env/database"}}'
  PGUSER:
    text: '{{(.First "server").Config "postgresql-env/user"}}'
  PGPASSWORD:
    text: '{{(.First "server").Config "postgresql-env/password"}}'

check:
  on: server
  title: log in, and write and read a row
  run: {command: [sh, "{{.Dirs.Conf}}/bin/check.sh"], timeout_seconds: 60}

commands:
  BACKUP:
    on: server
    title: back up every database and role
    parameters:
      name: {description: "What to call the backup, if not by the time"}
    run: {command: [sh, "{{.Dirs.Conf}}/bin/backup.sh", '{{.Config "postgresql-env/backup_dir"}}'], timeout_seconds: 86400}
  LIST_BACKUPS:
    on: server
    title: list the backups
    run: {command: [sh, "{{.Dirs.Conf}}/bin/list-backups.sh", '{{.Config "postgresql-env/backup_dir"}}']}
  RESTORE:
    on: server
    title: restore the databases and roles of a backup
    parameters:
      name: {required: true, description: The backup's name}
    confirm: the backup's databases take the place of the present ones, whose sessions are ended
    run:
      command: [sh, "{{.Dirs.Conf}}/bin/restore.sh", '{{.Config "postgresql-env/backup_dir"}}', "{{.Cluster}}/{{.Service}}"]
      timeout_seconds: 86400
  DROP_REPLACED:
    on: server
    title: drop the databases that RESTORE has set aside
    confirm: the databases that every earlier RESTORE replaced are deleted for good, and no backup has them
    run: {command: [sh, "{{.Dirs.Conf}}/bin/drop-replaced.sh"], timeout_seconds: 3600}

client:
  # Either variable, left in a user's shell, would win over the record and lead to another server.
  programs:
    psql: {command: [env, -u, PGSERVICE, -u, PGHOSTADDR, "{{.Software.Home}}/bin/psql"]}
    pg_dump: {command: [env, -u, PGSERVICE, -u, PGHOSTADDR, "{{.Software.Home}}/bin/pg_dump"]}
    pg_restore: {command: [env, -u, PGSERVICE, -u, PGHOSTADDR, "{{.Software.Home}}/bin/pg_restore"]}

ambari:
  components:
    server: {name: POSTGRESQL_SERVER}
