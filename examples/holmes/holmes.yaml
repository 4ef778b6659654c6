toolsets:
  kubernetes/core: {enabled: true}
  kubernetes/logs: {enabled: true}
  kubernetes/live-metrics: {enabled: true}
  prometheus/metrics:
    enabled: true
    config: {prometheus_url: "{{ env.PROMETHEUS_URL }}"}
  grafana/loki:
    enabled: true
    config: {api_url: "{{ env.GRAFANA_URL }}", grafana_datasource_uid: loki}
  grafana/tempo:
    enabled: true
    config: {api_url: "{{ env.TEMPO_URL }}"}

  # Holmes 0.45 turns these on by itself. They reach your real systems, or your files,
  # and not the replay.
  aks/core: {enabled: false}
  aks/node-health: {enabled: false}
  argocd/core: {enabled: false}
  bash: {enabled: false}
  cilium/core: {enabled: false}
  connectivity_check: {enabled: false}
  crossplane/core: {enabled: false}
  docker/core: {enabled: false}
  helm/core: {enabled: false}
  hubble/observability: {enabled: false}
  inspektor-gadget/node: {enabled: false}
  inspektor-gadget/tcpdump: {enabled: false}
  internet: {enabled: false}
  kubernetes/kube-prometheus-stack: {enabled: false}
  kubevela/core: {enabled: false}
  notion: {enabled: false}
  opensearch/query_assist: {enabled: false}
  openshift/core: {enabled: false}
  openshift/live-metrics: {enabled: false}
  openshift/logs: {enabled: false}
  openshift/security: {enabled: false}
  robusta: {enabled: false}
  skills: {enabled: false}
  slab: {enabled: false}
