schema: 1
name: slow
description: Formats when it is let, and stops at a signal that systemd would not send
user: slow
software:
  name: shell
  default: system
  versions:
    system: {path: /usr}
  expect: [bin/sh]
components:
  server:
    count: {min: 1, default: [1]}
    data: {}
    init:
      verb: format
      run:
        command: [sh, -ec, 'echo ran >>/tmp/format-runs; until [ -e /tmp/format-may-end ]; do sleep 0.1; done; touch "$0/formatted"', "{{index .DataPaths 0}}"]
      evidence: [formatted]
    process:
      command: [sh, -c, 'trap "echo stopped cleanly; exit" INT; while :; do sleep 1; done']
    stop_signal: INT
