package sim

type eventKind uint32

const (
	onTick eventKind = iota
	onRequest
	onWatch
	// The rest concern a call, and lapse once its slot is reused.
	onSend
	onArrive
	onWorked
	onReply
	onTimeout

	kindBits = 3
)

type event struct {
	at int64
	// id is a call or a stream. tag is the call's generation, then the kind.
	id  int32
	tag uint32
}

// An agenda is a binary heap of events, earliest first.
type agenda []event

func (a *agenda) push(e event) {
	h := append(*a, e)
	i := len(h) - 1
	for i > 0 && h[(i-1)/2].at > e.at {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i] = e
	*a = h
}

// pop takes the earliest event. The order of simultaneous events follows from how the heap
// is kept, so what a seed yields depends on it.
func (a *agenda) pop() event {
	h := *a
	end := len(h) - 1
	first, last := h[0], h[end]
	*a = h[:end]
	i := 0
	for child := 1; child < end; child = 2*i + 1 {
		// Which child is earlier is a toss-up, so a branch on it would often be mispredicted.
		// An only child is compared with last, which still lies after it.
		child += int(flag(h[child+1].at < h[child].at))
		if h[child].at >= last.at {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = last
	return first
}
