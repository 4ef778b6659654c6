# How each language, store and proxy writes its log: see sim.Wording.
repeats: 3
formats:
  go: 'level={level} service={service} msg={quoted}'
  java: '{LEVEL} [http-nio-8080-exec-{thread}] c.e.app.Handler : {message}'
  node: '{"level":"{level}","name":"{service}","msg":{quoted}}'
  python: '[{LEVEL}] app.{service}: {message}'
  postgres: '[{backend_pid}] {TAG}:  {message}'
  redis: '1:M * {message}'
  kafka: '{LEVEL} [broker] {message}'
  nginx: '{message}'
  coredns: '[{LEVEL}] {message}'
lines:
  served:
    go: ['finished {op} code=200 took={ms}ms']
    java: ['Completed {op} with 200 OK in {ms} ms']
    node: ['request completed: {op} 200 ({ms} ms)']
    python: ['{op} -> 200 in {s}s']
  request_failed:
    go: ['finished {op} code={status} took={ms}ms err={failure}']
    java: ['Completed {op} with {status} in {ms} ms: {failure}']
    node: ['request errored: {op} {status} ({ms} ms): {failure}']
    python: ['{op} -> {status} in {s}s ({failure})']
  request_failed.internal_error: &null-pointer
    go:
      - "recovered from a panic in {op}: runtime error: invalid memory address or nil pointer dereference\ngoroutine {pid} [running]:\napp/handler.(*Server).assemble(0x0)\n\t/src/handler/assemble.go:57 +0x1a4\napp/handler.(*Server).Handle(...)\n\t/src/handler/server.go:118"
    java:
      - "Unhandled exception in {op}\njava.lang.NullPointerException: Cannot invoke \"Record.id()\" because \"record\" is null\n\tat com.example.app.Assembler.build(Assembler.java:64)\n\tat com.example.app.Handler.handle(Handler.java:118)\n\tat java.base/java.lang.Thread.run(Thread.java:1583)"
    node:
      - "unhandled error in {op}\nTypeError: Cannot read properties of undefined (reading 'id')\n    at assemble (/app/src/assemble.js:42:21)\n    at async handle (/app/src/server.js:118:5)"
    python:
      - "Exception while handling {op}\nTraceback (most recent call last):\n  File \"/app/server.py\", line 118, in handle\n    return assemble(record)\n  File \"/app/assemble.py\", line 38, in assemble\n    key = record.id\nAttributeError: 'NoneType' object has no attribute 'id'"
  request_failed.missing_data: *null-pointer
  request_failed.malformed:
    go:
      - "recovered from a panic in {op}: interface conversion: any is string, not float64\ngoroutine {pid} [running]:\napp/model.Decode(...)\n\t/src/model/decode.go:73 +0x1a4\napp/handler.(*Server).Handle(...)\n\t/src/handler/server.go:104"
    java:
      - "Unhandled exception in {op}\njava.lang.ClassCastException: String cannot be cast to Number\n\tat com.example.app.Mapper.read(Mapper.java:81)\n\tat com.example.app.Handler.handle(Handler.java:104)\n\tat java.base/java.lang.Thread.run(Thread.java:1583)"
    node:
      - "unhandled error in {op}\nTypeError: value.toFixed is not a function\n    at decode (/app/src/model.js:29:17)\n    at async handle (/app/src/server.js:104:5)"
    python:
      - "Exception while handling {op}\nTraceback (most recent call last):\n  File \"/app/server.py\", line 104, in handle\n    record = decode(body)\n  File \"/app/model.py\", line 46, in decode\n    total += field\nTypeError: unsupported operand type(s) for +=: 'int' and 'str'"
  call_failed:
    go: ['calling {peer} {op} (try {attempt}, {ms}ms): {failure}']
    java: ['Call to {peer} {op} failed on attempt {attempt} after {ms} ms: {failure}']
    node: ['upstream {peer} {op} rejected after {ms} ms, attempt {attempt}: {failure}']
    python: ['{peer} {op} failed (attempt {attempt}, {s}s): {failure}']
  call_failed.timed_out:
    go: ['calling {peer} {op} (try {attempt}, {ms}ms): context deadline exceeded']
    java: ['Call to {peer} {op} failed on attempt {attempt} after {ms} ms: java.net.SocketTimeoutException: Read timed out']
    node: ['upstream {peer} {op} rejected after {ms} ms, attempt {attempt}: AbortError: the operation timed out']
    python: ['{peer} {op} failed (attempt {attempt}, {s}s): ReadTimeout']
  call_failed.refused:
    go: ['calling {peer} {op} (try {attempt}, {ms}ms): dial tcp {ip}:8080: connect: connection refused']
    java: ['Call to {peer} {op} failed on attempt {attempt} after {ms} ms: java.net.ConnectException: Connection refused']
    node: ['upstream {peer} {op} rejected after {ms} ms, attempt {attempt}: connect ECONNREFUSED {ip}:8080']
    python: ['{peer} {op} failed (attempt {attempt}, {s}s): ConnectError: [Errno 111] Connection refused']
  pool_busy:
    go: ['limiter is full, {n} requests waiting']
    java: ['All executor threads are busy, {n} tasks queued']
    node: ['concurrency limit reached, {n} requests pending']
    python: ['no idle worker, backlog is {n}']
  long_gc:
    go: ['gc assist is holding up requests: {ms}ms in the last cycle']
    java: ['Pause Full (Allocation Failure) took {ms} ms']
    node: ['event loop blocked for {ms} ms by mark-compact']
    python: ['generation 2 collection took {s}s']
  started:
    go: ['listening on :8080']
    java: ['Started Application in {small}.{small} seconds']
    node: ['server listening on port 8080']
    python: ['Application startup complete']
  routine:
    go: ['flags refreshed count={small}', 'exported {small} spans', 'endpoints unchanged']
    java: ['Evicted {small} expired sessions', 'Refreshed {small} feature toggles', 'Pool stats: total={small}, waiting=0']
    node: ['flushed {small} metrics', 'configuration is up to date', 'closed {small} idle sockets']
    python: ['scheduled task finished in {small} ms', 'reloaded {small} rules', 'heartbeat sent']
    coredns: ['plugin/reload: configuration unchanged']
  harmless_warning:
    go: ['client {ip} sent a deprecated field', 'request {id} canceled by the client']
    java: ['Resolved HttpMediaTypeNotAcceptableException for request {id}', 'Connection {id} was reset, replacing it']
    node: ['DeprecationWarning: a dependency uses an old Buffer API', 'request {id} aborted by the client']
    python: ['unknown locale in request {id}, using the default', 'connection pool is full, discarding a connection']
    coredns: ['plugin/forward: upstream {ip}:53 answered slowly']
  harmless_error:
    go:
      - 'exporting metrics: context deadline exceeded'
      - "recovered from a panic in a background task: runtime error: index out of range [{small}]\ngoroutine {pid} [running]:\napp/stats.flush(...)\n\t/src/stats/flush.go:41 +0x1a4"
    java:
      - 'Failed to export spans: timeout'
      - "Scheduled task failed, will run again\njava.util.ConcurrentModificationException\n\tat com.example.app.Stats.flush(Stats.java:41)\n\tat java.base/java.lang.Thread.run(Thread.java:1583)"
    node:
      - 'could not send analytics batch {id}: socket hang up'
      - "unhandled rejection in a background task\nError: ENOENT: no such file or directory\n    at flush (/app/src/stats.js:41:9)"
    python:
      - 'could not write audit record {id}, will try again'
      - "Background task failed\nTraceback (most recent call last):\n  File \"/app/stats.py\", line 41, in flush\n    send(batch[key])\nKeyError: '{id}'"
    coredns: ['plugin/errors: 2 example.internal. AAAA: read udp {ip}:53: i/o timeout']
