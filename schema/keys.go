package schema

// Keys that mean the same among a series' labels and the attributes of a span or a
// log line. An import keeps its source's keys beside them.
//
// A series with one of the keys from Route to Size covers a part of the requests
// that the node's series without it covers, so the two must not be added up.
const (
	// KeyPeer names the callee of a client-side series.
	KeyPeer = "peer"
	// KeyRoute is the endpoint that was called. That of a span is its name.
	KeyRoute = "route"
	// KeyZone, KeyTenant, KeyClient and KeySize describe the request from outside: where
	// it came in, whose it is, the version of its client, and its class of size. In a
	// trace, the spans without a parent carry them for all.
	KeyZone   = "zone"
	KeyTenant = "tenant"
	KeyClient = "client_version"
	KeySize   = "size"
	// KeyVersion is the release that an instance runs. A row that names its instance
	// may leave it to the topology.
	KeyVersion = "version"
	// KeyFlag, followed by a flag's name, is "on" or "off" on a span that read the flag.
	KeyFlag = "flag."
	// KeySampleRate is, on the first span of a trace, how many requests the trace
	// stands for. Without it, all traces weigh the same.
	KeySampleRate = "sample_rate"
	// KeyRequestBytes and KeyReplyBytes are the sizes of what a client's span sent and got.
	KeyRequestBytes = "request.size"
	KeyReplyBytes   = "response.size"
	// KeyApplication names, in a series of something shared, the caller whose part it is.
	KeyApplication = "application"
	// KeyResult is, on the first span of a trace, whether the user got what they came
	// for: "completed" or "incomplete". A request can be incomplete with status 200.
	KeyResult = "result"
)

// Sliced reports whether s covers only a part of its node's requests, such as those
// of one route or tenant.
func (s Series) Sliced() bool {
	for _, key := range []string{KeyRoute, KeyZone, KeyTenant, KeyClient, KeySize, KeyVersion} {
		if s.Labels[key] != "" {
			return true
		}
	}
	return false
}
