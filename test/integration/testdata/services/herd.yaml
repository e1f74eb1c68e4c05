schema: 1
name: herd
description: Voters that need a majority, heads of which one leads, and hands that hold the data
user: nobody

software:
  name: toy
  default: "2.0"
  versions:
    "1.0": &toy {archive: $ARCHIVE, checksum: "$CHECKSUM"}
    "2.0": *toy
    "3.0": *toy
    "4.0": *toy
  expect: [bin/toy]

config:
  herd-env:
    properties:
      roles: {description: Where the test says who leads}
      lag_limit: {default: "100"}
      disk_limit: {default: "99"}
      voter: {type: port, min: 1, default: 21711}
      head: {type: port, min: 1, default: 21712}
      watch: {type: port, min: 1, default: 21713}
      scribe: {type: port, min: 1, default: 21715}
      hand: {type: port, min: 1, default: 21714}
  toy:
    properties:
      mode: {default: normal}

env:
  TOY_NAME: "{{.Component}}@{{.Host.Name}}"
  TOY_CONF: "{{.Dirs.Conf}}"

files:
  toy.properties: {format: properties, config: toy}

components:
  voter:
    count: {min: 0, default: [0], quorum: true}
    ports:
      rpc: {setting: herd-env/voter}
    data: {}
    init:
      verb: format
      run: &format {command: ["{{.Software.Home}}/bin/toy", format, "{{index .DataPaths 0}}"]}
      join: &copy {command: ["{{.Software.Home}}/bin/toy", copy, "{{index .DataPaths 0}}"]}
      evidence: [VERSION]
    process: &serve {command: ["{{.Software.Home}}/bin/toy", serve, '{{.Bind "rpc"}}']}
    health: &answers
      - {name: it answers, tcp: '{{.Bind "rpc"}}', expect: fine}
    role: &role
      http: '{{.Config "herd-env/roles"}}/{{.Component}}@{{.Host.Name}}'
      match: (\w+)
      leaders: [leader]
    hooks:
      join: {title: join, capability: toy.hook, with: {name: join}}
      leave: {title: leave, capability: toy.hook, with: {name: leave}}

  scribe:
    count: {min: 0, default: [0], quorum: true}
    ports:
      rpc: {setting: herd-env/scribe}
    process: *serve
    health: *answers
    hooks:
      may_stop: {title: ask, in: head, capability: toy.hook, with: {name: may_stop}}

  head:
    count: {min: 0, max: 2, default: [0]}
    after: voter
    ports:
      rpc: {setting: herd-env/head}
    data: {}
    env:
      TOY_PEERS: '{{.Addresses "head" | join ","}}'
    files:
      hands:
        text: '{{range .Former "hand"}}gone {{.Host}} {{end}}{{range .Peers "hand"}}{{if .Maintenance}}resting {{.Host.Name}} {{end}}{{end}}'
        shared: true
        activation: reload
    init: {verb: format, once: true, run: *format, join: *copy, evidence: [VERSION]}
    process: *serve
    upgrade_args: [upgrading]
    reload: &reload {command: ["{{.Software.Home}}/bin/toy", reload, "{{.Dirs.Conf}}/toy.properties"]}
    health: *answers
    role: *role
    hooks:
      convert: {title: share its data, capability: toy.hook, with: {name: convert}}
      handover: {title: hand over, capability: toy.hook, with: {name: handover}}
      ready: {title: wait until it serves, capability: toy.hook, with: {name: ready}}
      begin_upgrade: {title: prepare the upgrade, capability: toy.hook, with: {name: begin}}
      finalize_upgrade: {title: finalize the upgrade, capability: toy.hook, with: {name: finalize}}
    alerts:
      no_head: {when: no_leader, severity: critical, summary: no head leads}
      lag:
        http: '{{.Config "herd-env/roles"}}/lag'
        match: 'lag (\d+)'
        above: '{{.Config "herd-env/lag_limit"}}'
        leader_only: true
        severity: warning
        summary: the herd is {value} steps behind
        hint: Let it rest.

  watch:
    beside: head
    count: {with_several: head}
    ports:
      rpc: {setting: herd-env/watch}
    process: *serve
    health: *answers

  hand:
    count: {min: 0, default: [0]}
    after: head
    roll_by_rack: true
    after_growth: BALANCE
    ports:
      rpc: {setting: herd-env/hand, metrics: /prom}
    data: {}
    env:
      TOY_RACK: "{{.Host.Rack}}"
    files:
      heads: {text: '{{.Addresses "head" | join ","}}', shared: true, activation: reload}
    process: *serve
    reload: *reload
    health: *answers
    hooks:
      may_stop: {title: ask, in: head, capability: toy.hook, with: {name: may_stop}}
      may_leave: {title: ask, in: head, capability: toy.hook, with: {name: may_leave}}
      leave: {title: drain, in: head, capability: toy.hook, with: {name: leave}}
      rest: {title: rest, in: head, capability: toy.hook, with: {name: rest}}
      survey: {title: ask, in: head, capability: toy.hook, with: {name: survey}}
      preview_move: {title: ask, in: head, capability: toy.hook, with: {name: preview_move}}
      drain: {title: finish its work, in: head, capability: toy.hook, with: {name: drain}}
      confirm_move: {title: confirm the rack, in: head, capability: toy.hook, with: {name: confirm_move}}
      repair: {title: repair, in: head, capability: toy.hook, with: {name: repair}}
    alerts:
      disk: {when: disk_used, above: '{{.Config "herd-env/disk_limit"}}', severity: warning, summary: "the disk is {value}% full"}

commands:
  BALANCE:
    on: head
    anywhere: true
    title: spread the data
    run: {command: ["{{.Software.Home}}/bin/toy", check, '{{.Endpoint "rpc"}}']}
