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
	// MeasureOutcomes counts what users came for, such as orders placed.
	MeasureOutcomes Measure = "outcomes"
)

// Measures of processes, resources and queues.
const (
	MeasureUp          Measure = "up"
	MeasureRestarts    Measure = "restarts"
	MeasureBackends    Measure = "backends"
	MeasureCPU         Measure = "cpu"
	MeasureMemory      Measure = "memory"
	MeasureDiskSpace   Measure = "disk_space"
	MeasureHits        Measure = "cache_hits"
	MeasureQueueAge    Measure = "queue_age"
	MeasureDeadLetters Measure = "dead_letters"
	MeasureOther       Measure = "other"
)

// A Statistic says how a point sums up its stretch of time.
type Statistic string

// The statistics. A Rate is per second, a Share runs from 0 to 1, a Level is a
// value at one moment, and a Total has been counted since the process started.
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
