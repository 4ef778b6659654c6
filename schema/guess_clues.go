package schema

// A clue says that a name with certain words has a certain measure. The form of words
// is that of [nameWords.fit].
type clue struct {
	words   string
	measure Measure
	worse   Direction
}

const (
	timeWords    = "latency|duration|time|seconds|milliseconds|microseconds|ms|millis|rt"
	requestWords = "request|requests|req|reqs|rq|response|responses|http|grpc|rpc|call|calls|" +
		"query|queries|command|commands|operation|operations|transaction|transactions"
	failureWords = "error|errors|err|errs|fail|fails|failed|failure|failures|fault|faults|5xx|" +
		"timeout|timeouts|exception|exceptions|rejected"
	diskWords    = "disk|diskio|fs|filesystem|volume|blkio"
	networkWords = "network|net|netstat|tcp|udp|packets"
)

// clues are tried in order, so what is particular comes before what is general: the
// errors of a network card are not those of requests, nor is every duration a latency.
var clues = []clue{
	// What describes the exporter or the process, and is no measurement of it.
	{"info|version|timestamp|created|scrape|uptime|generation", MeasureOther, ""},
	{"start|boot|last time", MeasureOther, ""},
	{"request|limit utilization cpu", MeasureCPU, Higher},
	{"request|limit utilization memory", MeasureMemory, Higher},
	{"resource|resources|cpu|memory request|requests|limit|limits|quota|shares", MeasureAllowance, ""},
	{"allocatable|capacity|resourcequota", MeasureAllowance, ""},
	{"max fds|connections|threads|clients|bytes", MeasureAllowance, ""},
	{"mem|memory|swap total bytes node", MeasureAllowance, ""},
	{"filesystem size", MeasureAllowance, ""},

	// Processes.
	{"restart|restarts", MeasureRestarts, Higher},
	{"replicas|pods unavailable", MeasureReplicas, Higher},
	{"replicas|pods available|ready", MeasureReplicas, Lower},
	{"replicas", MeasureReplicas, ""},
	{"backend|backends|membership|servers|hosts healthy|active", MeasureBackends, Lower},
	{"messages ready", MeasureQueueDepth, Higher},
	{"up|ready|healthy", MeasureUp, Lower},
	{"probe success", MeasureUp, Lower},
	{"is|has leader", MeasureLeader, ""},
	{"gc", MeasureGC, Higher},
	{"throttled|throttling cpu|cfs", MeasureThrottling, Higher},
	{"load1|load5|load15|loadavg", MeasureLoadAverage, Higher},
	{"load average|avg", MeasureLoadAverage, Higher},
	{"cpu", MeasureCPU, Higher},
	{"evicted|eviction|evictions", MeasureEvictions, Higher},
	{"page|paging fault|faults", MeasureOther, ""},
	{"memory|mem failures|failcnt|oom", MeasureOther, Higher},
	{"memory|mem|memstats|heap|rss", MeasureMemory, Higher},
	{"fds|descriptors|descriptor|filefd", MeasureOpenFiles, Higher},
	{"files open", MeasureOpenFiles, Higher},

	// Disks and networks.
	{diskWords + " io time", MeasureDiskIO, Higher},
	{diskWords + " " + timeWords + "|await", MeasureDiskTime, Higher},
	{diskWords + " io|iops|read|reads|write|writes|written|operations", MeasureDiskIO, Higher},
	{"diskio", MeasureDiskIO, Higher},
	{diskWords + " " + failureWords, MeasureOther, Higher},
	{diskWords + " usage|used|free|avail|available|utilization|space", MeasureDiskSpace, Higher},
	{"retrans|retransmit|retransmits|retransmissions", MeasureRetransmits, Higher},
	{networkWords + " drop|drops|dropped|loss|" + failureWords, MeasureDrops, Higher},
	{networkWords + " bytes|io|packets|receive|transmit", MeasureNetworkIO, Higher},
	{"dns lookup " + timeWords, MeasureDNSTime, Higher},

	// Stores and queues.
	{"miss|misses", MeasureMisses, Higher},
	{"hit|hits cache|keyspace|redis|memcached|blks|ratio", MeasureHits, Lower},
	{"deadlocks", MeasureLockWait, Higher},
	{"lock|locks wait|waits|waiting|time", MeasureLockWait, Higher},
	{"seq|sequential scan|scans", MeasureScans, Higher},
	{"dead tup|tuples|rows", MeasureDeadRows, Higher},
	{"replication|replica|slave lag|delay|behind", MeasureReplicationLag, Higher},
	{"dead letter|letters|lettered", MeasureDeadLetters, Higher},
	{"dlq", MeasureDeadLetters, Higher},
	{"redelivered|redelivery|redeliveries", MeasureRedeliveries, Higher},
	{"oldest age|message", MeasureQueueAge, Higher},
	{"consumer|consumergroup|records lag seconds", MeasureQueueAge, Higher},
	{"consumer|consumergroup|records lag", MeasureQueueDepth, Higher},
	{"unacked|unacknowledged|inflight", MeasureInFlight, Higher},
	{"in flight|progress", MeasureInFlight, Higher},
	{"messages delivered|consumed", MeasureDeliveries, ""},
	{"queue depth|size|length|messages", MeasureQueueDepth, Higher},
	{"backlog", MeasureQueueDepth, Higher},

	// Pools.
	{"connection|connections|cx|connect " + failureWords, MeasureErrors, Higher},
	{"connection|connections wait|acquire", MeasureConnectionWait, Higher},
	{"connection|connections|cx|socket|sockets|numbackends|connected", MeasureConnections, Higher},
	{"goroutines|threads|workers", MeasureWorkers, Higher},

	// Requests.
	{"active|pending|concurrent " + requestWords, MeasureInFlight, Higher},
	{"retry|retries", MeasureRetries, Higher},
	{"1xx|2xx|3xx|4xx", MeasureOther, ""},
	{"budget", MeasureOther, ""},
	{failureWords, MeasureErrors, Higher},
	{"availability|success|successful", MeasureAvailability, Lower},
	{"size|bytes|length " + requestWords, MeasurePayload, ""},
	{"latency|duration", MeasureLatency, Higher},
	{timeWords + " " + requestWords, MeasureLatency, Higher},
	{"request|requests|req|reqs|rq|responses|calls|queries|commands|handled", MeasureRequests, ""},
	{"workload|throughput|rps|qps|invocations", MeasureRequests, ""},
	{"orders|checkouts|purchases|signups", MeasureOutcomes, Lower},
}
