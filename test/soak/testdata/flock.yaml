schema: 1
name: flock
user: nobody
software: {name: bash, default: "1", versions: {"1": {path: /bin}}}

config:
  settings:
    properties:
      greeting: {default: none}
      tune: {default: none}

components:
  bird:
    count: {min: 1}
    data: {}
    files:
      greeting: {text: '{{.Config "settings/greeting"}}', activation: restart}
      tune: {text: '{{.Config "settings/tune"}}', activation: reload}
    init:
      verb: format
      run: {command: [$WORK, format, flock, "{{.Host.Name}}", "{{index .DataPaths 0}}"]}
      evidence: [VERSION]
    process: {command: [$WORK, serve, flock, "{{.Host.Name}}", "{{.Dirs.Conf}}/greeting", "{{.Dirs.Conf}}/tune", "$EDITION"]}
    reload: {command: [$WORK, reload, flock, "{{.Host.Name}}", "{{.Dirs.Conf}}/tune"]}
    setup:
      - run: {command: [$WORK, await, flock, "{{.Host.Name}}", runs]}

commands:
  MARK:
    on: bird
    title: leave a mark
    parameters: {token: {required: true}}
    run: {command: [$WORK, mark, flock, "{{.Host.Name}}"]}
