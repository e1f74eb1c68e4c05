version: "2"

run:
  build-tags: [e2e]
  timeout: 15m

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [bodyclose, depguard, errorlint, misspell, revive, unconvert]
  settings:
    # Dependencies point one way: front ends, then domains, then the foundations.
    depguard:
      rules:
        client:
          files: ["**/client/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        api:
          files: ["**/api/*/*/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, k8s.io/api/, k8s.io/apimachinery/, howdah.dev/howdah/api/]
        foundations:
          files:
            - "**/internal/{audit,capability,db,definition,digest,discovery,hostrange,lease,limit,local,mpack,operation,pack,predicate,pyscript,render,secret,software,suggest,survey,topology,window,wire,yamlfile}/**"
            - "!$test"
          deny:
            - {pkg: howdah.dev/howdah/internal/agent, desc: a foundation must not import a domain}
            - {pkg: howdah.dev/howdah/internal/auth, desc: a foundation must not import a domain}
            - {pkg: howdah.dev/howdah/internal/cluster, desc: a foundation must not import a domain}
            - {pkg: howdah.dev/howdah/internal/fleet, desc: a foundation must not import a domain}
            - {pkg: howdah.dev/howdah/internal/store, desc: a foundation must not import a domain}
        below-the-front-ends:
          files:
            - "**/internal/{access,agent,alert,auth,authoring,backup,blueprint,cluster,fleet,offline,store}/**"
            - "**/internal/{audit,capability,db,definition,digest,discovery,hostrange,lease,limit,local,mpack,operation,pack,predicate,pyscript,render,secret,software,suggest,survey,topology,window,wire,yamlfile}/**"
            - "!$test"
          deny:
            - {pkg: howdah.dev/howdah/client, desc: only front ends speak the API's types}
            - {pkg: howdah.dev/howdah/internal/ambari, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/cli, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/console, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/demo, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/doctor, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/entrance, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/httpapi, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/server, desc: a front end}
            - {pkg: howdah.dev/howdah/internal/hadoop, desc: the core knows capabilities and no service}
            - {pkg: howdah.dev/howdah/internal/zookeeper, desc: the core knows capabilities and no service}
            - {pkg: howdah.dev/howdah/packs, desc: the core knows no service}
        console:
          files: ["**/internal/console/*.go"]
          list-mode: lax
          allow: [howdah.dev/howdah/internal/hostrange, howdah.dev/howdah/internal/inprocess, howdah.dev/howdah/internal/rebind]
          deny:
            - {pkg: howdah.dev/howdah/internal, desc: the console reaches the domains only through the API}
        no-kubernetes:
          files: ["**/cmd/howdah/**", "**/internal/**", "!**/internal/{kube,tools}/**"]
          deny:
            - {pkg: howdah.dev/howdah/api, desc: howdah links no Kubernetes package}
            - {pkg: howdah.dev/howdah/internal/kube, desc: howdah links no Kubernetes package}
            - {pkg: k8s.io, desc: howdah links no Kubernetes package}
            - {pkg: sigs.k8s.io, desc: howdah links no Kubernetes package}
