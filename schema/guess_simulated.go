package schema

import "strings"

// simulatedMeanings holds the series that the simulator wrote in format 1, whose
// datasets store no meanings. The truth of those cases rests on it, so it is fixed.
var simulatedMeanings = withRequestSeries(map[string]Meaning{
	"up":                            {MeasureUp, Level, Lower},
	"k8s.container.restarts":        {MeasureRestarts, Total, Higher},
	"container.cpu.utilization":     {MeasureCPU, Share, Higher},
	"container.cpu.throttled_ratio": {MeasureThrottling, Share, Higher},
	"container.memory.usage":        {MeasureMemory, Level, Higher},
	"container.memory.utilization":  {MeasureMemory, Share, Higher},
	"container.disk.io":             {MeasureDiskIO, Rate, Higher},
	"container.network.io":          {MeasureNetworkIO, Rate, Higher},
	"disk.operation.time":           {MeasureDiskTime, Mean, Higher},
	"dns.lookup.time":               {MeasureDNSTime, Mean, Higher},
	"network.tcp.retransmits":       {MeasureRetransmits, Rate, Higher},

	"process.workers.utilization":   {MeasureWorkers, Share, Higher},
	"process.workers.wait_time":     {MeasureWorkerWait, Mean, Higher},
	"process.open_file_descriptors": {MeasureOpenFiles, Level, Higher},
	"proxy.backends.healthy":        {MeasureBackends, Level, Lower},
	"proxy.connections.utilization": {MeasureConnections, Share, Higher},
	"quorum.is_leader":              {MeasureLeader, Level, ""},

	"cache.hit_ratio":         {MeasureHits, Share, Lower},
	"cache.client.miss_ratio": {MeasureMisses, Share, Higher},
	"cache.evictions":         {MeasureEvictions, Rate, Higher},
	"cache.memory.usage":      {MeasureCacheSize, Level, ""},

	"db.connections.utilization": {MeasureConnections, Share, Higher},
	"db.connections.wait_time":   {MeasureConnectionWait, Mean, Higher},
	"db.lock.wait_time":          {MeasureLockWait, Mean, Higher},
	"db.sequential_scan.ratio":   {MeasureScans, Share, Higher},
	"db.dead_rows.ratio":         {MeasureDeadRows, Share, Higher},
	"db.disk.utilization":        {MeasureDiskSpace, Share, Higher},
	"db.replication.lag":         {MeasureReplicationLag, Level, Higher},

	"messaging.queue.depth":          {MeasureQueueDepth, Level, Higher},
	"messaging.queue.oldest_age":     {MeasureQueueAge, Level, Higher},
	"messaging.in_flight":            {MeasureInFlight, Level, Higher},
	"messaging.consumer.utilization": {MeasureConsumers, Share, Higher},
	"messaging.delivery.rate":        {MeasureDeliveries, Rate, ""},
	"messaging.redelivery.ratio":     {MeasureRedeliveries, Share, Higher},
	"messaging.dead_letter.ratio":    {MeasureDeadLetters, Share, Higher},

	"system.cpu.utilization":     {MeasureCPU, Share, Higher},
	"system.cpu.load_average.1m": {MeasureLoadAverage, Level, Higher},
	"system.disk.utilization":    {MeasureDiskIO, Share, Higher},
	"system.network.utilization": {MeasureNetworkIO, Share, Higher},
	"system.network.dropped":     {MeasureDrops, Rate, Higher},
})

// replayedMeanings holds the same under the names that a capture of the replay has.
var replayedMeanings = func() map[string]Meaning {
	meanings := map[string]Meaning{}
	for name, meaning := range simulatedMeanings {
		meanings[strings.ReplaceAll(name, ".", "_")] = meaning
	}
	return meanings
}()

// withRequestSeries adds the series of requests, which both sides of each protocol have.
func withRequestSeries(meanings map[string]Meaning) map[string]Meaning {
	for _, protocol := range []string{"http", "db", "cache", "messaging"} {
		for _, side := range []string{".server", ".client"} {
			stem := protocol + side + ".request."
			meanings[stem+"rate"] = Meaning{MeasureRequests, Rate, ""}
			meanings[stem+"error_ratio"] = Meaning{MeasureErrors, Share, Higher}
			meanings[stem+"duration.p50"] = Meaning{MeasureLatency, P50, Higher}
			meanings[stem+"duration.p95"] = Meaning{MeasureLatency, P95, Higher}
			meanings[stem+"duration.p99"] = Meaning{MeasureLatency, P99, Higher}
		}
		meanings[protocol+".client.retries"] = Meaning{MeasureRetries, Rate, Higher}
	}
	return meanings
}
