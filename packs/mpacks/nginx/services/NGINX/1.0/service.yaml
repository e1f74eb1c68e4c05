schema: 1
name: nginx
description: A web server and reverse proxy
user: howdah-nginx

software:
  name: nginx
  default: system
  versions:
    system: {packages: {apt: [nginx], dnf: [nginx]}, find: [/usr]}
  expect: [sbin/nginx]
  observe: {command: ["{{.Software.Home}}/sbin/nginx", -v], pattern: 'nginx version: [^/\s]+/(\S+)'}

config:
  nginx-env:
    properties:
      port: {type: port, min: 1, default: 8080, description: The port that is published and probed}
      check_path: {default: /, description: What the service check asks for. Any status below 500 passes}
  nginx-conf:
    properties:
      content: {type: content, default_file: nginx.conf, description: The whole of nginx.conf}

# Not NGINX, in which nginx expects inherited sockets.
env:
  NGINX_PROGRAM: "{{.Software.Home}}/sbin/nginx"
  ADDRESS: "{{.Host.IP}}"
  PORT: '{{.Port "http"}}'
  WORK_DIR: "{{.Dirs.Work}}"
  LOG_DIR: "{{.Dirs.Log}}"

components:
  server:
    count: {min: 1}
    ports:
      http: {setting: nginx-env/port, web: true}
    low_ports: true
    files:
      nginx.conf:
        content: nginx-conf/content
        activation: reload
        fill:
          address: "{{.Host.IP}}"
          port: '{{.Port "http"}}'
          host: "{{.Host.Name}}"
          cluster: "{{.Cluster}}"
      mime.types: {copy: mime.types, activation: reload}
      bin/complete.awk: {copy: complete.awk, activation: reload}
      bin/directives.awk: {copy: directives.awk, activation: none}
      bin/listeners.awk: {copy: listeners.awk, activation: none}
      bin/needs.awk: {copy: needs.awk, activation: none}
      bin/common.sh: {copy: common.sh, activation: none}
      bin/validate.sh: {copy: validate.sh, activation: none}
      bin/validate-needs.sh: {copy: validate-needs.sh, activation: none}
      bin/start.sh: {copy: start.sh, activation: none}
      bin/reload.sh: {copy: reload.sh, activation: none}
      bin/check.sh: {copy: check.sh, activation: none}
    validate: {command: [sh, "{{.Dirs.Staged}}/bin/validate.sh", '{{.Config "nginx-env/check_path"}}'], timeout_seconds: 60}
    process: {command: [sh, "{{.Dirs.Conf}}/bin/start.sh"], timeout_seconds: 60}
    reload: {command: [sh, "{{.Dirs.Conf}}/bin/reload.sh"], timeout_seconds: 120}
    stop_signal: QUIT
    restart_cost: new connections are refused until the requests under way have finished
    health:
      # A worker refuses a request without Host itself, whatever the locations and upstreams.
      - name: it answers requests
        tcp: '{{.Bind "http"}}'
        send: "HEAD / HTTP/1.1\r\nUser-Agent: howdah-probe\r\n\r\n"
        expect: '^HTTP/1\.[01] \d{3}'

record:
  NGINX_URL:
    text: 'http://{{(.First "server").Endpoint "http"}}/'
  NGINX_ENDPOINTS:
    text: '{{.Endpoints "server" "http" | join ","}}'

check:
  on: server
  title: answer a request
  run: {command: [sh, "{{.Dirs.Conf}}/bin/check.sh", '{{.Config "nginx-env/check_path"}}'], timeout_seconds: 60}

ambari:
  components:
    server: {name: NGINX_SERVER}
