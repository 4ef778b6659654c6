package importer

import (
	"strings"
	"testing"
)

func TestLevelsAsLibrariesAndServersWriteThem(t *testing.T) {
	const lines = `error {"level":50,"time":1768294860000,"pid":1,"msg":"pino"}
info {"level":30,"msg":"ERROR is only a word here"}
warn {"name":"bunyan","level":40}
info {"msg":"set level=error","req":{"level":"error"},"severity":"INFO"}
error {"message":"monolog","level":400,"level_name":"ERROR"}
warn {"asctime":"09:00","levelname":"WARNING"}
error {"@timestamp":"x","log":{"level":"error"}}
info {"@t":"x","@mt":"serilog {N}"}
warn {"@t":"x","@mt":"serilog {N}","@l":"Warning"}
error {"t":{"$date":"x"},"s":"E","c":"NETWORK"}
error {"version":"1.1","short_message":"gelf","level":3}
none {"s":3,"msg":"ERROR"}
error E0131 09:04:00.000000       1 leaderelection.go:332] lost the lease
info I0131 09:04:00.000000       1 main.go:12] ERROR count is 0
warn W, [2026-01-31T09:04:00 #1]  WARN -- : ruby
info time="2026-01-31" level=info msg="ERROR budget is fine"
error ts=1 caller=a.go:1 msg="no route" level=error
error 2026-01-31 09:04:00.000 ERROR 1 --- [main] c.a.Cart : level=debug was ignored
warn WARNING:root:python
error [2026-01-31T09:04:00] app.CRITICAL: monolog
error ERRO[0003] logrus
warn 9:04AM WRN zerolog
error [09:04:00 FTL] serilog
error fail: Microsoft.AspNetCore.Server.Kestrel[13]
warn 2026-01-31T09:04:00.000Z warn: winston
error panic: runtime error: index out of range
error 2026-01-31T09:04:00.000Z	error	cart/main.go:12	zap
error 2026/01/31 09:04:00 [crit] 7#7: *1 nginx
warn [Sat Jan 31 09:04:00.1 2026] [proxy:warn] [pid 1] apache
warn [2026-01-31 09:04:00.000][1][warning][config] envoy
info 2026-01-31T09:04:00.000000Z 0 [Note] [MY-010] mysql
info 2026-01-31 09:04:00.000 UTC [77] LOG:  checkpoint starting
error 2026-01-31 09:04:00.000 UTC [77] FATAL:  too many clients
warn 1:M 31 Jan 2026 09:04:00.000 # Can't save in background
info 1:M 31 Jan 2026 09:04:00.000 * Ready to accept connections
error <131>Jan 31 09:04:00 lb haproxy[1]: backend has no server
error 10.0.0.1 - - [31/Jan/2026:09:04:00 +0000] "GET / HTTP/1.1" 503 12 "-"
info 10.0.0.1 - - [31/Jan/2026:09:04:00 +0000] "GET /error HTTP/2.0" 200 12 "-"
warn ` + "\x1b[33mWARN\x1b[0m coloured" + `
warn [2026/01/31 09:04:00] [ warn] [engine] fluent-bit
error 2026.01.31 09:04:00.1 [ 1 ] {} <Error> clickhouse
error [31-Jan-2026 09:04:00 UTC] PHP Fatal error:  Uncaught TypeError
error Traceback (most recent call last):
error Exception in thread "main" java.lang.IllegalStateException
error fatal error: concurrent map writes
error [GIN] 2026/01/31 - 09:04:00 | 500 |  1.2ms | 10.0.0.1 | GET "/"
none retrying after an error
none Informing the user`
	for line := range strings.SplitSeq(lines, "\n") {
		want, text, _ := strings.Cut(line, " ")
		same(t, text, levelOf("", text), strings.TrimPrefix(want, "none"))
	}
	same(t, "a label comes first", levelOf("Warning", "ERROR"), "warn")
	same(t, "unless it says nothing", levelOf("unknown", "ERROR"), "error")
}
