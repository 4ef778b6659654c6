package sim

// ErrorLogs is the share of seconds in which a process logs an error that harms nothing.
const (
	ErrorLogs Param = firstChatterParam + iota
	endOfChatterParams
)

var chatterParams = map[Param]Def{ErrorLogs: {Name: "error_logs", Form: Share, Scope: onProcess}}

var (
	saysRoutine = &phrase{name: "routine", salt: 75, level: "info", lines: lines{
		"service": {
			"refreshed feature flags, {small} active",
			"flushed {small} spans to the collector",
			"service discovery returned no changes",
			"expired {small} idle sessions",
		},
		"balancer": {"configuration unchanged, reload skipped", "closed {small} idle keep-alive connections"},
		"database": {
			"checkpoint starting: time",
			"checkpoint complete: wrote {pid} buffers",
			"connection authorized: user=app host={ip}",
		},
		"cache": {"Background saving started by pid {pid}", "Background saving terminated with success"},
		"queue": {"accepting connection from {ip}:{pid}", "compacted {small} log segments"},
		"host": {
			"kubelet: image garbage collection freed {small} MB",
			"chronyd: selected source {ip}",
			"systemd: finished rotating log files",
		},
	}}
	saysHarmlessWarning = &phrase{name: "harmless_warning", salt: 76, level: "warn", lines: lines{
		"service": {
			"client {ip} uses a deprecated API version",
			"request {id} has an unknown locale, using the default",
			"token for user {big} expires soon",
		},
		"balancer": {
			"client {ip} closed the connection before sending a request",
			"request body from {ip} buffered to a temporary file",
		},
		"database": {
			"there is no transaction in progress",
			"could not receive data from client {ip}: Connection reset by peer",
		},
		"cache": {"client id={pid} closed for overcoming output buffer limits"},
		"queue": {"connection from {ip} missed a heartbeat"},
		"host":  {"kernel: TCP: out-of-order segment from {ip}", "kubelet: housekeeping took longer than expected"},
	}}
	saysHarmlessError = &phrase{name: "harmless_error", salt: 77, level: "error", lines: lines{
		"service": {
			"could not export metrics: context deadline exceeded",
			"validation failed for request {id}: missing field",
			"could not write the audit record {id}, will try again",
		},
		"balancer": {"SSL_do_handshake() failed: unsupported protocol, client: {ip}"},
		"database": {`duplicate key value violates unique constraint, key=({big})`},
		"cache":    {"Protocol error from client {ip}: invalid bulk length"},
		"queue":    {"channel error on connection {pid}: unknown delivery tag {small}"},
		"host":     {"kubelet: failed to collect stats of a removed container {id}"},
	}}
)

const (
	forChatter purpose = 22

	// The shares of seconds, in millionths, with a routine line and with a warning.
	routineShare = 25_000
	warningShare = 5000
)

// chatter writes what a healthy process says anyway.
type chatter struct{ s *Sim }

func newChatter(*Model) mechanism { return &chatter{} }

func (m *chatter) fork() mechanism { return &chatter{} }

func (m *chatter) attach(s *Sim) {
	m.s = s
	if !s.m.Steady {
		s.hooks.tickEach = append(s.hooks.tickEach, m.tick)
	}
}

func (m *chatter) tick(i int32) {
	s := m.s
	in := &s.instances[i]
	luck := below(draw(in.key+uint64(s.now), forChatter), million)
	switch {
	case in.absent:
	case luck < in.p.get(ErrorLogs):
		s.log(i, saysHarmlessError, 0)
	case luck > million-routineShare:
		s.log(i, saysRoutine, 0)
	case luck > million-routineShare-warningShare:
		s.log(i, saysHarmlessWarning, 0)
	}
}
