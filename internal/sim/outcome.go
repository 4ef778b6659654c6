package sim

// An outcome is how a call ended: nil for success, and else one of the failures,
// which are never changed.
type outcome = *failure

// A failure is one way in which a call can fail.
type failure struct {
	name string
	// text is by the kind of node that was called.
	text words
	// status is that of HTTP, or "" if the client found out for itself.
	status string
	// A client tries again when another attempt could fare better, and not when the
	// server has given its verdict.
	retryable bool
}

// serverFailure describes a server's verdict that all kinds of node give in the same words.
func serverFailure(name, text string) *failure {
	return &failure{name: name, status: "500", text: words{anyone: text}}
}

// words maps the software or the kind of a node, or anyone, to a text.
type words = map[string]string

const anyone = ""

// The failures of the core.
var (
	internalError = &failure{name: "internal_error", status: "500", text: words{
		"database": "deadlock detected",
		"cache":    "ERR command failed",
		"queue":    "handler raised an exception",
		anyone:     "internal server error",
	}}
	dependencyFailed = &failure{name: "dependency_failed", status: "500", text: words{
		"balancer": "bad gateway",
		"queue":    "handler raised an exception",
		anyone:     "internal server error",
	}}
	timedOut = &failure{name: "timed_out", retryable: true, text: words{anyone: "deadline exceeded"}}
	refused  = &failure{name: "refused", retryable: true, text: words{anyone: "connect: connection refused"}}
	reset    = &failure{name: "reset", retryable: true, text: words{anyone: "read: connection reset by peer"}}
)
