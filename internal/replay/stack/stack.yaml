# The names and labels under which a simulated case is replayed. These are those of
# kube-prometheus-stack, the OpenTelemetry Collector, Loki 3, Tempo and the usual
# exporters. Edit a copy to match your own stack.
#
# A label's text may have fields in braces, and the label is left out where one is empty.
# A "node" is a node of the case's topology, and a "host" is a node of Kubernetes.
#
# Each group of metrics is for one sort of subject, perhaps only of some kinds of node:
#
#   for                 fields                                   facts
#   host                host host_ip zone                        cores memory_limit unschedulable hosts
#   namespace           namespace
#   workload            node namespace team workload_kind        replicas pods ready updated revision
#                       workload_type                            table_rows
#   deployment, statefulset: as a workload
#   replicaset          a workload's, name                       pods ready
#   autoscaler          a workload's, name                       min_replicas max_replicas target replicas
#   job                 a workload's, name                       active succeeded failed
#   link                a workload's, peer
#   pod                 a workload's, pod host ip host_ip zone   started ready pending failed crashed
#                       version image uid owner owner_kind       restarts oom_kills last_oom last_error
#                                                                cores cpu_limit memory_limit
#   requests            a pod's, operation method route status_code span_status
#   calls               a link's, status_code span_status
#
# A series has a "value", or a "rate" per second that adds up to a counter. Either is a
# formula of numbers, + - * /, > (which drops a point), or, vector, clamp_min and clamp_max.
# Its variables are the facts above, time, created, setting:KEY, and the case's series by
# their meaning, as MEASURE:STATISTIC. A host or a workload that lacks a series of its own
# has the sum or the mean of its pods'. A subject that lacks a variable has no such series.
#
# A series for requests or calls has a "count" (all or failed) or a "histogram" (s or ms)
# instead. Series whose labels come out the same are added up.

# These go on the case's own series and on alerts, beside service and job. None may differ
# by pod, or queries that match with ignoring (instance) would find nothing.
labels: {namespace: "{namespace}", service_name: "{node}"}

streams:
  service_name: "{node}"
  namespace: "{namespace}"
  pod: "{pod}"
  container: "{node}"
  app: "{node}"
  node_name: "{host}"
  detected_level: "{level}"

resources:
  k8s.namespace.name: "{namespace}"
  k8s.pod.name: "{pod}"
  k8s.node.name: "{host}"
  k8s.deployment.name: "{node}"
  service.version: "{version}"
  cloud.availability_zone: "{zone}"

# The expressions of alert rules, by the case's series that they watch. A rule on
# any other series, or on a part of a node's requests, reads that series itself.
alerts:
  http.server.request.error_ratio: >-
    sum(rate(http_server_request_duration_seconds_count{service_name="{node}",http_response_status_code=~"5.."}[1m]))
    / sum(rate(http_server_request_duration_seconds_count{service_name="{node}"}[1m])) > {threshold}
  http.server.request.duration.p95: >-
    histogram_quantile(0.95, sum by (le) (rate(http_server_request_duration_seconds_bucket{service_name="{node}"}[1m]))) > {threshold}
  container.memory.utilization: >-
    container_memory_working_set_bytes{container="{node}"}
    / on (pod) kube_pod_container_resource_limits{container="{node}",resource="memory"} > {threshold}

metrics:
  # OpenTelemetry's SDKs. A case's metrics tell success from failure and no more,
  # so the status code is 200 or 500.
  - for: requests
    kinds: [service, balancer]
    labels:
      service_name: "{node}"
      service: "{node}"
      job: "{node}"
      namespace: "{namespace}"
      pod: "{pod}"
      container: "{node}"
      service_version: "{version}"
      http_request_method: "{method}"
      http_route: "{route}"
      http_response_status_code: "{status_code}"
    series:
      - {name: http_server_request_duration_seconds, histogram: s}
  - for: calls
    kinds: [service, balancer, third_party]
    labels:
      service_name: "{node}"
      service: "{node}"
      job: "{node}"
      namespace: "{namespace}"
      peer: "{peer}"
      server_address: "{peer}"
      http_response_status_code: "{status_code}"
    series:
      - {name: http_client_request_duration_seconds, histogram: s}
  - for: calls
    kinds: [database, cache]
    labels: {service_name: "{node}", job: "{node}", namespace: "{namespace}", server_address: "{peer}"}
    series:
      - name: db_client_operation_duration_seconds
        histogram: s
        buckets: [0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10]
  - for: pod
    kinds: [service, balancer]
    labels: {service_name: "{node}", job: "{node}", instance: "{pod}", namespace: "{namespace}", pod: "{pod}", container: "{node}"}
    series:
      - {name: target_info, value: 1, labels: {service_version: "{version}", k8s_pod_name: "{pod}", k8s_namespace_name: "{namespace}", k8s_node_name: "{host}"}}
      - {name: process_open_fds, value: "open_files:level"}

  # Span metrics, as the Collector's connector and as Tempo's generator name them.
  - for: requests
    labels: {service_name: "{node}", namespace: "{namespace}", span_name: "{operation}", span_kind: SPAN_KIND_SERVER, status_code: "{span_status}"}
    series:
      - {name: traces_span_metrics_calls_total, count: all}
      - name: traces_span_metrics_duration_milliseconds
        histogram: ms
        buckets: [2, 4, 6, 8, 10, 50, 100, 200, 400, 800, 1000, 1400, 2000, 5000, 10000, 15000]
  - for: requests
    labels: {service: "{node}", namespace: "{namespace}", span_name: "{operation}", span_kind: SPAN_KIND_SERVER, status_code: "{span_status}"}
    series:
      - {name: traces_spanmetrics_calls_total, count: all}
      - name: traces_spanmetrics_latency
        histogram: s
        buckets: [0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.128, 0.256, 0.512, 1.024, 2.048, 4.096, 8.192, 16.384]
  - for: calls
    labels: {client: "{node}", server: "{peer}"}
    series:
      - {name: traces_service_graph_request_total, count: all}
      - {name: traces_service_graph_request_failed_total, count: failed}
      - name: traces_service_graph_request_client_seconds
        histogram: s
        buckets: &graph [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8]
      - {name: traces_service_graph_request_server_seconds, histogram: s, buckets: *graph, at_callee: true}

  # cAdvisor and the kubelet. A case has one figure for both directions of a disk or
  # a network, so each gets half. An operation on a disk moves 16 KiB.
  - for: pod
    labels:
      job: kubelet
      metrics_path: /metrics/cadvisor
      instance: "{host_ip}:10250"
      node: "{host}"
      namespace: "{namespace}"
      pod: "{pod}"
      container: "{node}"
      name: "{uid}"
      image: "{image}"
    series:
      - {name: container_cpu_usage_seconds_total, rate: "cpu:share * cores", labels: {cpu: total}}
      - {name: container_cpu_cfs_periods_total, rate: "cpu_throttling:share * 0 + 10"}
      - {name: container_cpu_cfs_throttled_periods_total, rate: "cpu_throttling:share * 10"}
      - {name: container_cpu_cfs_throttled_seconds_total, rate: "cpu_throttling:share"}
      - {name: container_spec_cpu_period, value: 100000}
      - {name: container_spec_cpu_quota, value: "cpu_limit * 100000"}
      - {name: container_spec_memory_limit_bytes, value: "memory_limit or vector(0)"}
      - {name: container_memory_working_set_bytes, value: "memory:level"}
      - {name: container_memory_usage_bytes, value: "memory:level"}
      - {name: container_memory_rss, value: "memory:level"}
      - {name: container_oom_events_total, value: oom_kills}
      - {name: container_file_descriptors, value: "open_files:level"}
      - {name: container_start_time_seconds, value: started}
      - {name: container_last_seen, value: "time * (1 - crashed > 0)"}
      - {name: container_network_receive_bytes_total, rate: "network_io:rate / 2", labels: {interface: eth0}}
      - {name: container_network_transmit_bytes_total, rate: "network_io:rate / 2", labels: {interface: eth0}}
      - {name: container_fs_reads_bytes_total, rate: "disk_io:rate / 2", labels: {device: /dev/sda}}
      - {name: container_fs_writes_bytes_total, rate: "disk_io:rate / 2", labels: {device: /dev/sda}}
      - {name: container_fs_reads_total, rate: &operations "disk_io:rate / 2 / 16384", labels: {device: /dev/sda}}
      - {name: container_fs_writes_total, rate: *operations, labels: {device: /dev/sda}}
  - for: host
    labels: {job: kubelet, metrics_path: /metrics/cadvisor, instance: "{host_ip}:10250", node: "{host}"}
    series:
      - {name: machine_cpu_cores, value: cores}
      - {name: machine_memory_bytes, value: memory_limit}
  - for: workload
    kinds: [database]
    labels: {job: kubelet, metrics_path: /metrics, namespace: "{namespace}", persistentvolumeclaim: "data-{node}"}
    series:
      - {name: kubelet_volume_stats_used_bytes, value: "disk_space:share * (setting:DISK_QUOTA_GB or vector(200)) * 1e9"}
      - {name: kubelet_volume_stats_available_bytes, value: "(1 - disk_space:share) * (setting:DISK_QUOTA_GB or vector(200)) * 1e9"}
      - {name: kubelet_volume_stats_capacity_bytes, value: "(disk_space:share * 0 + (setting:DISK_QUOTA_GB or vector(200))) * 1e9"}

  # The recording rules of kube-prometheus that its dashboards read.
  - for: pod
    labels: {node: "{host}", namespace: "{namespace}", pod: "{pod}", container: "{node}"}
    series:
      - {name: "node_namespace_pod_container:container_cpu_usage_seconds_total:sum_irate", value: "cpu:share * cores"}
      - {name: "node_namespace_pod_container:container_cpu_usage_seconds_total:sum_rate5m", value: "cpu:share * cores"}
      - {name: "node_namespace_pod_container:container_memory_working_set_bytes", value: "memory:level"}
      - {name: "cluster:namespace:pod_cpu:active:kube_pod_container_resource_limits", value: cpu_limit}
      - {name: "cluster:namespace:pod_cpu:active:kube_pod_container_resource_requests", value: cpu_limit}
      - {name: "cluster:namespace:pod_memory:active:kube_pod_container_resource_limits", value: memory_limit}
      - {name: "cluster:namespace:pod_memory:active:kube_pod_container_resource_requests", value: memory_limit}
      - {name: "namespace_workload_pod:kube_pod_owner:relabel", value: 1, labels: {workload: "{node}", workload_type: "{workload_type}", node: "", container: ""}}
  - for: pod
    labels: {namespace: "{namespace}"}
    series:
      - {name: "namespace_cpu:kube_pod_container_resource_limits:sum", value: cpu_limit}
      - {name: "namespace_cpu:kube_pod_container_resource_requests:sum", value: cpu_limit}
      - {name: "namespace_memory:kube_pod_container_resource_limits:sum", value: memory_limit}
      - {name: "namespace_memory:kube_pod_container_resource_requests:sum", value: memory_limit}
  - for: host
    series:
      - {name: "cluster:node_cpu:ratio_rate5m", value: "cpu:share / hosts"}
      - {name: ":node_memory_MemAvailable_bytes:sum", value: &available "clamp_min(memory_limit - memory:level, 0)"}

  # kube-state-metrics. A container asks for all that it may use.
  - for: pod
    labels: {job: kube-state-metrics, namespace: "{namespace}", pod: "{pod}", uid: "{uid}"}
    series:
      - name: kube_pod_info
        value: 1
        labels: {node: "{host}", host_ip: "{host_ip}", pod_ip: "{ip}", created_by_kind: "{owner_kind}", created_by_name: "{owner}", host_network: "false"}
      - {name: kube_pod_owner, value: 1, labels: {owner_kind: "{owner_kind}", owner_name: "{owner}", owner_is_controller: "true"}}
      - {name: kube_pod_labels, value: 1, labels: {label_app: "{node}", label_app_kubernetes_io_name: "{node}", label_team: "{team}"}}
      - {name: kube_pod_created, value: created}
      - {name: kube_pod_start_time, value: created}
      - {name: kube_pod_status_phase, value: 1 - pending - failed, labels: {phase: Running}}
      - {name: kube_pod_status_phase, value: pending, labels: {phase: Pending}}
      - {name: kube_pod_status_phase, value: failed, labels: {phase: Failed}}
      - {name: kube_pod_status_phase, value: 0, each: {phase: [Succeeded, Unknown]}}
      - {name: kube_pod_status_ready, value: ready, labels: {condition: "true"}}
      - {name: kube_pod_status_ready, value: 1 - ready, labels: {condition: "false"}}
      - {name: kube_pod_status_unschedulable, value: pending > 0}
  - for: pod
    labels: {job: kube-state-metrics, namespace: "{namespace}", pod: "{pod}", uid: "{uid}", container: "{node}"}
    series:
      - {name: kube_pod_container_info, value: 1, labels: {image: "{image}", image_spec: "{image}"}}
      - {name: kube_pod_container_status_restarts_total, value: restarts}
      - {name: kube_pod_container_status_ready, value: ready}
      - {name: kube_pod_container_status_running, value: 1 - crashed - pending - failed}
      - {name: kube_pod_container_status_waiting, value: crashed + pending}
      - {name: kube_pod_container_status_terminated, value: failed}
      - {name: kube_pod_container_status_waiting_reason, value: crashed > 0, labels: {reason: CrashLoopBackOff}}
      - {name: kube_pod_container_status_last_terminated_reason, value: last_oom > 0, labels: {reason: OOMKilled}}
      - {name: kube_pod_container_status_last_terminated_reason, value: last_error > 0, labels: {reason: Error}}
      - {name: kube_pod_container_status_last_terminated_exitcode, value: last_oom * 137 + last_error > 0}
      - {name: kube_pod_container_resource_limits, value: cpu_limit, labels: &cores {node: "{host}", resource: cpu, unit: core}}
      - {name: kube_pod_container_resource_requests, value: cpu_limit, labels: *cores}
      - {name: kube_pod_container_resource_limits, value: memory_limit, labels: &bytes {node: "{host}", resource: memory, unit: byte}}
      - {name: kube_pod_container_resource_requests, value: memory_limit, labels: *bytes}
  - for: deployment
    labels: {job: kube-state-metrics, namespace: "{namespace}", deployment: "{node}"}
    series:
      - {name: kube_deployment_created, value: created}
      - {name: kube_deployment_labels, value: 1, labels: {label_app: "{node}", label_team: "{team}"}}
      - {name: kube_deployment_spec_replicas, value: replicas}
      - {name: kube_deployment_status_replicas, value: pods}
      - {name: kube_deployment_status_replicas_ready, value: ready}
      - {name: kube_deployment_status_replicas_available, value: ready}
      - {name: kube_deployment_status_replicas_unavailable, value: "clamp_min(replicas - ready, 0)"}
      - {name: kube_deployment_status_replicas_updated, value: updated}
      - {name: kube_deployment_metadata_generation, value: revision}
      - {name: kube_deployment_status_observed_generation, value: revision}
  - for: statefulset
    labels: {job: kube-state-metrics, namespace: "{namespace}", statefulset: "{node}"}
    series:
      - {name: kube_statefulset_created, value: created}
      - {name: kube_statefulset_labels, value: 1, labels: {label_app: "{node}", label_team: "{team}"}}
      - {name: kube_statefulset_replicas, value: replicas}
      - {name: kube_statefulset_status_replicas, value: pods}
      - {name: kube_statefulset_status_replicas_ready, value: ready}
      - {name: kube_statefulset_status_replicas_available, value: ready}
      - {name: kube_statefulset_status_replicas_updated, value: updated}
      - {name: kube_statefulset_metadata_generation, value: revision}
      - {name: kube_statefulset_status_observed_generation, value: revision}
  - for: replicaset
    labels: {job: kube-state-metrics, namespace: "{namespace}", replicaset: "{name}"}
    series:
      - {name: kube_replicaset_created, value: created}
      - {name: kube_replicaset_owner, value: 1, labels: {owner_kind: Deployment, owner_name: "{node}", owner_is_controller: "true"}}
      - {name: kube_replicaset_spec_replicas, value: pods}
      - {name: kube_replicaset_status_replicas, value: pods}
      - {name: kube_replicaset_status_ready_replicas, value: ready}
  - for: autoscaler
    labels: {job: kube-state-metrics, namespace: "{namespace}", horizontalpodautoscaler: "{name}"}
    series:
      - {name: kube_horizontalpodautoscaler_spec_min_replicas, value: min_replicas}
      - {name: kube_horizontalpodautoscaler_spec_max_replicas, value: max_replicas}
      - {name: kube_horizontalpodautoscaler_spec_target_metric, value: target, labels: {metric_name: cpu, metric_target_type: utilization}}
      - {name: kube_horizontalpodautoscaler_status_current_replicas, value: replicas}
      - {name: kube_horizontalpodautoscaler_status_desired_replicas, value: replicas}
  - for: job
    labels: {job: kube-state-metrics, namespace: "{namespace}", job_name: "{name}"}
    series:
      - {name: kube_job_status_start_time, value: created}
      - {name: kube_job_spec_completions, value: 1}
      - {name: kube_job_status_active, value: active}
      - {name: kube_job_status_succeeded, value: succeeded}
      - {name: kube_job_status_failed, value: failed}
      - {name: kube_job_failed, value: failed, labels: {condition: "true"}}
  - for: namespace
    labels: {job: kube-state-metrics, namespace: "{namespace}"}
    series:
      - {name: kube_namespace_created, value: created}
      - {name: kube_namespace_labels, value: 1}
      - {name: kube_namespace_status_phase, value: 1, labels: {phase: Active}}
  - for: host
    labels: {job: kube-state-metrics, node: "{host}"}
    series:
      - {name: kube_node_info, value: 1, labels: {internal_ip: "{host_ip}"}}
      - {name: kube_node_labels, value: 1, labels: {label_topology_kubernetes_io_zone: "{zone}"}}
      - {name: kube_node_spec_unschedulable, value: unschedulable}
      - {name: kube_node_status_condition, value: 1, labels: {condition: Ready, status: "true"}}
      - {name: kube_node_status_condition, value: 0, labels: {condition: Ready, status: "false"}}
      - {name: kube_node_status_capacity, value: cores, labels: {resource: cpu, unit: core}}
      - {name: kube_node_status_capacity, value: memory_limit, labels: {resource: memory, unit: byte}}
      - {name: kube_node_status_capacity, value: 110, labels: {resource: pods, unit: integer}}
      - {name: kube_node_status_allocatable, value: cores, labels: {resource: cpu, unit: core}}
      - {name: kube_node_status_allocatable, value: memory_limit, labels: {resource: memory, unit: byte}}
      - {name: kube_node_status_allocatable, value: 110, labels: {resource: pods, unit: integer}}

  # node-exporter. A host's network carries 125 MB a second.
  - for: host
    labels: {job: node-exporter, instance: "{host_ip}:9100", node: "{host}"}
    series:
      - {name: node_uname_info, value: 1, labels: {nodename: "{host}", sysname: Linux}}
      - {name: node_boot_time_seconds, value: created}
      - {name: node_time_seconds, value: time}
      - {name: node_cpu_seconds_total, rate: "cpu:share", labels: {mode: user}, each: &cpus {cpu: ["0", "1", "2", "3", "4", "5", "6", "7"]}}
      - {name: node_cpu_seconds_total, rate: "1 - cpu:share", labels: {mode: idle}, each: *cpus}
      - {name: node_load1, value: "load_average:level"}
      - {name: node_memory_MemTotal_bytes, value: memory_limit}
      - {name: node_memory_MemAvailable_bytes, value: *available}
      - {name: node_memory_MemFree_bytes, value: *available}
      - {name: node_memory_Buffers_bytes, value: 0}
      - {name: node_memory_Cached_bytes, value: 0}
      - {name: node_disk_io_time_seconds_total, rate: "disk_io:share", labels: &disk {device: sda}}
      - {name: node_disk_read_bytes_total, rate: "disk_io:rate / 2", labels: *disk}
      - {name: node_disk_written_bytes_total, rate: "disk_io:rate / 2", labels: *disk}
      - {name: node_disk_reads_completed_total, rate: *operations, labels: *disk}
      - {name: node_disk_writes_completed_total, rate: *operations, labels: *disk}
      - {name: node_network_speed_bytes, value: 125e6, labels: &network {device: eth0}}
      - {name: node_network_receive_bytes_total, rate: "network_io:share * 125e6", labels: *network}
      - {name: node_network_transmit_bytes_total, rate: "network_io:share * 125e6", labels: *network}
      - {name: node_network_receive_drop_total, rate: "packet_drops:rate / 2", labels: *network}
      - {name: node_network_transmit_drop_total, rate: "packet_drops:rate / 2", labels: *network}
      - {name: "instance:node_cpu_utilisation:rate5m", value: "cpu:share"}
      - {name: "instance:node_memory_utilisation:ratio", value: "memory:level / memory_limit"}

  # postgres_exporter. The count of locks is an estimate, and that of rows nominal if the case has none.
  - for: pod
    kinds: [database]
    labels: {job: postgres-exporter, instance: "{pod}:9187", namespace: "{namespace}", service: "{node}", pod: "{pod}"}
    series:
      - {name: pg_up, value: 1 - crashed}
      - {name: pg_postmaster_start_time_seconds, value: started}
      - {name: pg_settings_max_connections, value: "setting:DB_POOL_SIZE or vector(100)"}
      - {name: pg_stat_database_numbackends, value: &connections "connections:share * (setting:DB_POOL_SIZE or vector(100))", labels: &database {datname: "{node}"}}
      - {name: pg_stat_activity_count, value: *connections, labels: {datname: "{node}", state: active}}
      - {name: pg_stat_activity_max_tx_duration, value: "latency:p95", labels: {datname: "{node}", state: active}}
      - {name: pg_stat_database_xact_commit, rate: "requests:rate * (1 - (errors:share or vector(0)))", labels: *database}
      - {name: pg_stat_database_xact_rollback, rate: "requests:rate * (errors:share or vector(0))", labels: *database}
  - for: workload
    kinds: [database]
    labels: {job: postgres-exporter, instance: "{node}:9187", namespace: "{namespace}", service: "{node}", datname: "{node}"}
    series:
      - {name: pg_stat_statements_calls_total, rate: "requests:rate"}
      - {name: pg_stat_statements_seconds_total, rate: "requests:rate * latency:p50"}
      - {name: pg_stat_user_tables_seq_scan, rate: "requests:rate * sequential_scans:share"}
      - {name: pg_stat_user_tables_idx_scan, rate: "requests:rate * (1 - sequential_scans:share)"}
      - {name: pg_stat_user_tables_n_live_tup, value: "dead_rows:share * 0 + (table_rows or vector(1e6))"}
      - {name: pg_stat_user_tables_n_dead_tup, value: "(table_rows or vector(1e6)) * dead_rows:share / clamp_min(1 - dead_rows:share, 0.001)"}
      - {name: pg_locks_count, value: "lock_wait:mean * requests:rate", labels: {mode: sharelock}}
      - {name: pg_replication_lag_seconds, value: "replication_lag:level", labels: {datname: ""}}
      - {name: pg_database_size_bytes, value: "disk_space:share * (setting:DISK_QUOTA_GB or vector(200)) * 1e9"}

  # redis_exporter.
  - for: pod
    kinds: [cache]
    labels: {job: redis-exporter, instance: "{pod}:9121", namespace: "{namespace}", service: "{node}", pod: "{pod}"}
    series:
      - {name: redis_up, value: 1 - crashed}
      - {name: redis_uptime_in_seconds, value: time - started}
  - for: workload
    kinds: [cache]
    labels: {job: redis-exporter, instance: "{node}:9121", namespace: "{namespace}", service: "{node}"}
    series:
      - {name: redis_commands_processed_total, rate: "requests:rate"}
      - {name: redis_commands_total, rate: "requests:rate"}
      - {name: redis_commands_duration_seconds_total, rate: "requests:rate * latency:p50"}
      - {name: redis_commands_failed_calls_total, rate: "requests:rate * (errors:share or vector(0))"}
      - {name: redis_keyspace_hits_total, rate: "requests:rate * cache_hits:share"}
      - {name: redis_keyspace_misses_total, rate: "requests:rate * (1 - cache_hits:share)"}
      - {name: redis_evicted_keys_total, rate: "cache_evictions:rate"}
      - {name: redis_memory_used_bytes, value: "cache_size:level"}
      - {name: redis_memory_max_bytes, value: "setting:MAX_MEMORY_MB * 1048576"}
      - {name: redis_config_maxmemory, value: "setting:MAX_MEMORY_MB * 1048576"}
      - {name: redis_net_input_bytes_total, rate: "network_io:rate / 2"}
      - {name: redis_net_output_bytes_total, rate: "network_io:rate / 2"}

  # kafka_exporter.
  - for: workload
    kinds: [queue]
    labels: {job: kafka-exporter, instance: "{node}:9308", namespace: "{namespace}", service: "{node}", topic: "{node}"}
    series:
      - {name: kafka_brokers, value: ready, labels: {topic: ""}}
      - {name: kafka_topic_partitions, value: 1}
      - {name: kafka_topic_partition_current_offset, rate: "requests:rate", labels: {partition: "0"}}
      - {name: kafka_topic_partition_in_sync_replica, value: ready, labels: {partition: "0"}}
      - {name: kafka_topic_partition_under_replicated_partition, value: "clamp_max(clamp_min(replicas - ready, 0), 1)", labels: {partition: "0"}}
      - {name: kafka_consumergroup_lag, value: "queue_depth:level", labels: &partition {consumergroup: "{node}", partition: "0"}}
      - {name: kafka_consumergroup_current_offset, rate: "deliveries:rate * (1 - (redeliveries:share or vector(0)))", labels: *partition}
      - {name: kafka_consumergroup_lag_sum, value: "queue_depth:level", labels: {consumergroup: "{node}"}}
      - {name: kafka_consumergroup_members, value: "setting:CONSUMER_CONCURRENCY", labels: {consumergroup: "{node}", topic: ""}}

  # nginx-prometheus-exporter and ingress-nginx.
  - for: pod
    kinds: [balancer]
    labels: {job: nginx-exporter, instance: "{pod}:9113", namespace: "{namespace}", service: "{node}", pod: "{pod}"}
    series:
      - {name: nginx_up, value: 1 - crashed}
      - {name: nginx_http_requests_total, rate: "requests:rate"}
      - {name: nginx_connections_active, value: "connections:share * (setting:MAX_CONNECTIONS or vector(4096))"}
  - for: requests
    kinds: [balancer]
    labels: {job: ingress-nginx, namespace: "{namespace}", ingress: "{node}", service: "{node}", method: "{method}", path: "{route}", status: "{status_code}"}
    series:
      - {name: nginx_ingress_controller_requests, count: all}
      - name: nginx_ingress_controller_request_duration_seconds
        histogram: s
        buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10]
