package schema

// A Meaning says what a series measures, whatever it is called. Rules, truth,
// queries and agents read it, and never the name.
type Meaning struct {
	Measure   Measure   `json:"measure,omitempty"`
	Statistic Statistic `json:"statistic,omitempty"`
	// Worse is the way in which the series moves when there is trouble. It is empty
	// if that is unknown, or can be either way.
	Worse Direction `json:"worse,omitempty"`
}

// A Measure is the thing that a series measures. The list is open: these are the
// ones that rcabench itself reads, and a mechanism may name others.
type Measure string

// Measures of requests: those that a node serves or, in a series with the label
// Peer, those that it makes.
const (
	MeasureRequests     Measure = "requests"
	MeasureErrors       Measure = "errors"
	MeasureAvailability Measure = "availability"
	MeasureLatency      Measure = "latency"
	MeasureMisses       Measure = "cache_misses"
	MeasureRetries      Measure = "retries"
	// MeasurePayload is the size of requests, and MeasureReplySize that of their replies.
	MeasurePayload   Measure = "payload"
	MeasureReplySize Measure = "reply_size"
	// MeasureOutcomes counts what users came for, such as orders placed.
	MeasureOutcomes Measure = "outcomes"
)

// Measures of processes and of the resources that they use. As a Share, a resource's
// measure is how much of it is taken; a wait is the time spent queueing for it.
const (
	MeasureUp             Measure = "up"
	MeasureRestarts       Measure = "restarts"
	MeasureReplicas       Measure = "replicas"
	MeasureBackends       Measure = "backends"
	MeasureLeader         Measure = "leader"
	MeasureCPU            Measure = "cpu"
	MeasureThrottling     Measure = "cpu_throttling"
	MeasureLoadAverage    Measure = "load_average"
	MeasureMemory         Measure = "memory"
	MeasureGC             Measure = "garbage_collection"
	MeasureDiskSpace      Measure = "disk_space"
	MeasureDiskIO         Measure = "disk_io"
	MeasureDiskTime       Measure = "disk_time"
	MeasureNetworkIO      Measure = "network_io"
	MeasureDrops          Measure = "packet_drops"
	MeasureRetransmits    Measure = "retransmits"
	MeasureDNSTime        Measure = "dns_time"
	MeasureOpenFiles      Measure = "open_files"
	MeasureWorkers        Measure = "workers"
	MeasureWorkerWait     Measure = "worker_wait"
	MeasureConnections    Measure = "connections"
	MeasureConnectionWait Measure = "connection_wait"
	// MeasureAllowance is what a process asked for or may use, and not what it uses.
	MeasureAllowance Measure = "allowance"
	// MeasureOther is all that has no measure of its own.
	MeasureOther Measure = "other"
)

// Measures of caches, databases and queues.
const (
	MeasureHits           Measure = "cache_hits"
	MeasureEvictions      Measure = "cache_evictions"
	MeasureCacheSize      Measure = "cache_size"
	MeasureLockWait       Measure = "lock_wait"
	MeasureScans          Measure = "sequential_scans"
	MeasureDeadRows       Measure = "dead_rows"
	MeasureReplicationLag Measure = "replication_lag"
	MeasureQueueDepth     Measure = "queue_depth"
	MeasureQueueAge       Measure = "queue_age"
	MeasureInFlight       Measure = "in_flight"
	MeasureConsumers      Measure = "consumers"
	MeasureDeliveries     Measure = "deliveries"
	MeasureRedeliveries   Measure = "redeliveries"
	MeasureDeadLetters    Measure = "dead_letters"
)

// A Statistic says how a point sums up its stretch of time.
type Statistic string

// The statistics. A Rate is per second, a Share runs from 0 to 1 (or to 100, if its
// unit is "%"), a Level is a value at one moment, and a Total has been counted since
// the process started.
const (
	Rate  Statistic = "rate"
	Share Statistic = "share"
	Level Statistic = "level"
	Total Statistic = "total"
	Mean  Statistic = "mean"
	P50   Statistic = "p50"
	P90   Statistic = "p90"
	P95   Statistic = "p95"
	P99   Statistic = "p99"
)

// A Direction is a way that a series can move.
type Direction string

// The directions.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// Means returns the meaning of s or, if it has none, a guess from its name.
func (s Series) Means() Meaning {
	if s.Meaning != (Meaning{}) {
		return s.Meaning
	}
	return GuessMeaning(s.Name, s.Unit)
}

// A Role says in broad terms what a series measures.
type Role string

// The roles of a series.
const (
	RoleLatency      Role = "latency"
	RoleErrors       Role = "errors"
	RoleAvailability Role = "availability"
	RoleTraffic      Role = "traffic"
	RoleOther        Role = "other"
)

// Role returns the role that follows from what s [Series.Means].
func (s Series) Role() Role {
	switch s.Means().Measure {
	case MeasureErrors:
		return RoleErrors
	case MeasureAvailability:
		return RoleAvailability
	case MeasureLatency:
		return RoleLatency
	case MeasureRequests:
		return RoleTraffic
	}
	return RoleOther
}
