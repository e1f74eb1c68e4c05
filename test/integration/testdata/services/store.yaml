schema: 1
name: store
description: A master that must be formatted, and workers that start after it
user: nobody
notices: [The store is a toy.]

software:
  name: toy
  default: "1.0"
  versions:
    "1.0": {archive: $ARCHIVE, checksum: "$CHECKSUM"}
  expect: [bin/toy]
  observe: {file: RELEASE-*, pattern: RELEASE-(.+)}

config:
  ports:
    properties:
      master: {type: port, min: 1, default: 21701}
      worker: {type: port, min: 1, default: 21702}
  master:
    properties:
      mode: {default: normal}
  worker:
    properties:
      mode: {default: normal}
  limits:
    properties:
      quota: {type: int, default: 10}
  notes:
    open: true

env:
  TOY_NAME: "{{.Component}}@{{.Host.Name}}"
  TOY_CONF: "{{.Dirs.Conf}}"

components:
  master:
    count: {min: 1, max: 1, default: [1]}
    ports:
      rpc: {setting: ports/master}
    data: {}
    files:
      toy.properties: {format: properties, config: master}
      racks: {text: "{{.Racks}}", shared: true, activation: none}
    init:
      verb: format
      run: {command: ["{{.Software.Home}}/bin/toy", format, "{{index .DataPaths 0}}"]}
      evidence: [VERSION]
    process: {command: ["{{.Software.Home}}/bin/toy", serve, '{{.Bind "rpc"}}']}
    health:
      - {name: the master answers, tcp: '{{.Bind "rpc"}}', expect: fine}
  worker:
    after: [master]
    ports:
      rpc: {setting: ports/worker}
    data: {every_disk: true}
    files:
      toy.properties: {format: properties, config: worker}
      limits.properties: {format: properties, config: limits, activation: reload}
      notes.properties: {format: properties, config: notes, activation: none}
    process: {command: ["{{.Software.Home}}/bin/toy", serve, '{{.Bind "rpc"}}']}
    reload: {command: ["{{.Software.Home}}/bin/toy", reload, "{{.Dirs.Conf}}/limits.properties"]}
    health:
      - {name: the worker answers, tcp: '{{.Bind "rpc"}}', expect: fine}

record:
  MASTER: {text: '{{(.First "master").Endpoint "rpc"}}'}

ambari:
  keys:
    - {match: [legacy-env/quota_size], to: limits/quota, take: megabytes}

check:
  on: master
  title: ask the master
  run: {command: ["{{.Software.Home}}/bin/toy", check, '{{.Endpoint "rpc"}}']}
