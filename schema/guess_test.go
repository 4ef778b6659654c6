package schema_test

import (
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// Each line has a name, its unit, and its measure, statistic and worse direction as
// the exporter's documentation describes them. A "-" is empty.
const meanings = `
http_requests_failed_total                       -    errors total higher
http_requests_failed_total.rate                  1/s  errors rate higher
http_requests_total                              -    requests total -
http_requests_success_total                      -    requests total -
http_requests_in_flight                          -    in_flight - higher
http_request_duration_seconds.p95                -    latency p95 higher
http_request_duration_seconds.mean               -    latency mean higher
http_request_duration_seconds_count.rate         1/s  requests rate -
http_request_size_bytes_count                    -    other total -
http_response_size_bytes.p99                     -    payload p99 -
http_server_requests_seconds.mean                -    latency mean higher
http_server_requests_seconds_count               -    requests total -
http.server.active_requests                      -    in_flight level higher
http.server.request.duration.p90                 s    latency p90 higher
grpc_server_handled_total                        -    requests total -
grpc_server_handling_seconds.p50                 -    latency p50 higher
traces_spanmetrics_calls_total                   -    requests total -
istio_request_duration_milliseconds.p99          -    latency p99 higher
envoy_cluster_upstream_rq_5xx                    -    errors - higher
envoy_cluster_upstream_rq_2xx                    -    other - -
envoy_cluster_upstream_rq_total                  -    requests total -
envoy_cluster_upstream_rq_time.p95               -    latency p95 higher
envoy_cluster_upstream_rq_timeout                -    errors - higher
envoy_cluster_upstream_rq_retry                  -    retries - higher
envoy_cluster_upstream_cx_active                 -    connections level higher
envoy_cluster_membership_healthy                 -    backends - lower
kube_pod_container_resource_requests             -    allowance - -
kube_pod_container_resource_limits               -    allowance - -
kube_pod_container_status_restarts_total         -    restarts total higher
kube_pod_status_ready                            -    up - lower
kube_pod_info                                    -    other - -
kube_deployment_status_replicas_available        -    replicas level lower
kube_deployment_status_replicas_unavailable      -    replicas level higher
k8s.container.cpu_request                        -    allowance - -
k8s.pod.cpu_limit_utilization                    1    cpu share higher
container_cpu_usage_seconds_total.rate           1/s  cpu rate higher
container_cpu_cfs_throttled_seconds_total        -    cpu_throttling total higher
container_memory_working_set_bytes               -    memory level higher
container_spec_memory_limit_bytes                -    allowance level -
container_network_receive_errors_total           -    packet_drops total higher
container_network_transmit_bytes_total           -    network_io total higher
container_fs_writes_bytes_total                  -    disk_io total higher
node_memory_MemAvailable_bytes                   -    memory level lower
node_memory_MemTotal_bytes                       -    allowance level -
node_filesystem_avail_bytes                      -    disk_space level lower
node_disk_io_time_seconds_total                  -    disk_io total higher
node_netstat_Tcp_RetransSegs                     -    retransmits - higher
node_load1                                       -    load_average level higher
process_open_fds                                 -    open_files level higher
process_max_fds                                  -    allowance - -
process_start_time_seconds                       -    other - -
scrape_duration_seconds                          -    other - -
probe_success                                    -    up - lower
go_gc_duration_seconds.mean                      -    garbage_collection mean higher
go_goroutines                                    -    workers - higher
jvm_memory_used_bytes                            -    memory level higher
hikaricp_connections_acquire_seconds.mean        -    connection_wait mean higher
redis_keyspace_hits_total                        -    cache_hits total lower
redis_keyspace_misses_total                      -    cache_misses total higher
redis_evicted_keys_total                         -    cache_evictions total higher
redis_commands_processed_total                   -    requests total -
pg_up                                            -    up level lower
pg_replication_lag_seconds                       -    replication_lag level higher
pg_stat_user_tables_n_dead_tup                   -    dead_rows - higher
kafka_consumergroup_lag                          -    queue_depth level higher
rabbitmq_queue_messages_ready                    -    queue_depth - higher
ApproximateAgeOfOldestMessage                    -    queue_age - higher
HTTPCode_Target_5XX_Count                        -    errors - higher
TargetResponseTime                               -    latency - higher
error_rate                                       -    errors share higher
latency.Average                                  s    latency mean higher
availability.Average                             %    availability share lower
requests.Sum                                     -    requests - -
latency-90                                       -    latency p90 higher
workload                                         -    requests - -
diskio                                           -    disk_io - higher
PodSuccessRate                                   %    availability share lower
PodServerLatencyP95                              s    latency p95 higher
CpuUsageRate                                     %    cpu share higher
terror_index                                     -    other - -
db.client.request.error_ratio                    1    errors share higher
db.lock.wait_time                                s    lock_wait mean higher`

func TestGuessMeaning(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(meanings)) {
		f := strings.Fields(line)
		for i := range f {
			if f[i] == "-" {
				f[i] = ""
			}
		}
		want := schema.Meaning{
			Measure: schema.Measure(f[2]), Statistic: schema.Statistic(f[3]), Worse: schema.Direction(f[4]),
		}
		if got := schema.GuessMeaning(f[0], f[1]); got != want {
			t.Errorf("%s means %v, want %v", f[0], got, want)
		}
	}
	if got := schema.GuessMeaning("", ""); got != (schema.Meaning{Measure: schema.MeasureOther}) {
		t.Errorf("no name means %v", got)
	}
}

func TestRoleFollowsMeaning(t *testing.T) {
	s := schema.Series{Name: "request_errors"}
	if s.Role() != schema.RoleErrors {
		t.Errorf("by its name, the role is %s", s.Role())
	}
	s.Meaning.Measure = schema.MeasureLatency
	if s.Role() != schema.RoleLatency {
		t.Errorf("by its meaning, the role is %s", s.Role())
	}
}
