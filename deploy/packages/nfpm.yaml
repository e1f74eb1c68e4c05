# scripts/dist.sh runs nfpm on this, in a directory that it has laid out like /usr.
name: howdah
arch: ${ARCH}
version: ${VERSION}
release: "1"
section: admin
priority: optional
maintainer: ${MAINTAINER}
description: |-
  Installs and runs ZooKeeper, HDFS, YARN and other services
  One program is the command line, the server with its console, and the agent
  that runs on each host. Installing the package starts none of them.
umask: 0o022

contents:
  - {src: bin/howdah, dst: /usr/bin/howdah}
  - {src: lib/systemd/system/*.service, dst: /usr/lib/systemd/system/}
  - {dst: /etc/howdah, type: dir, file_info: {mode: 0o755}}
  - {src: share/howdah/agent.env, dst: /etc/howdah/agent.env, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: share/howdah/server.env, dst: /etc/howdah/server.env, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: share/bash-completion/completions/howdah, dst: /usr/share/bash-completion/completions/howdah}
  - {src: share/fish/vendor_completions.d/howdah.fish, dst: /usr/share/fish/vendor_completions.d/howdah.fish}
  - {src: share/zsh/site-functions/_howdah, dst: /usr/share/zsh/vendor-completions/_howdah, packager: deb}
  - {src: share/zsh/site-functions/_howdah, dst: /usr/share/zsh/site-functions/_howdah, packager: rpm}
  - {src: share/doc/howdah, dst: /usr/share/doc/howdah, type: tree}

scripts:
  postinstall: scripts/postinstall.sh
  preremove: scripts/preremove.sh
  postremove: scripts/postremove.sh

# A machine that only runs the command line, or only Nginx, needs no Java.
overrides:
  deb:
    depends: [passwd]
    recommends: [default-jre-headless (>= 2:1.17) | java17-runtime-headless]
    suggests: [maven, python3]
  rpm:
    depends: [shadow-utils]
    recommends: [(java-17-openjdk-headless or java-21-openjdk-headless)]
    suggests: [maven, python3]

rpm:
  buildhost: localhost
