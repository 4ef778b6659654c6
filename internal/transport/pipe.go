package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// grace is how long a process that is on its way out is waited for.
const grace = 3 * time.Second

// A pipe is the line to a process, over its standard input and output.
type pipe struct {
	*process
	stdin, stdout *os.File
	// unread is the process's end of stdin: see missedTrial.
	unread *os.File
	// written is closed once all that was sent is in the pipe.
	written chan struct{}
	lines   chan []byte
	// readErr is set before lines is closed.
	readErr error
	stopped chan struct{}
}

func startPipe(c command, debug io.Writer) (*pipe, error) {
	p := &pipe{written: make(chan struct{}), lines: make(chan []byte), stopped: make(chan struct{})}
	var err error
	if p.unread, p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	var stdout *os.File
	if p.stdout, stdout, err = os.Pipe(); err == nil {
		p.process, err = start(c, p.unread, stdout, debug)
		stdout.Close()
	}
	if err != nil {
		p.closeFiles()
		return nil, err
	}
	close(p.written)
	go p.read()
	return p, nil
}

func (p *pipe) read() {
	defer close(p.lines)
	scanner := bufio.NewScanner(p.stdout)
	scanner.Buffer(nil, maxMessage)
	for blank := 0; scanner.Scan(); {
		line := bytes.TrimSpace(scanner.Bytes())
		if len(line) == 0 {
			if blank++; blank > maxMessages {
				p.readErr = errors.New("the agent flooded its output with empty lines")
				return
			}
			continue
		}
		blank = 0
		select {
		case p.lines <- bytes.Clone(line):
		case <-p.stopped:
			return
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		p.readErr = errLongMessage
	}
}

// send does not wait for the agent to read, so that one that only writes, or has
// died, is found out by receive.
func (p *pipe) send(_ context.Context, message []byte) error {
	previous, written := p.written, make(chan struct{})
	p.written = written
	go func() {
		defer close(written)
		<-previous
		_, _ = p.stdin.Write(message)
	}()
	return nil
}

func (p *pipe) receive(ctx context.Context) ([]byte, error) {
	exited := p.exited
	var abandon <-chan time.Time
	for {
		select {
		case line, ok := <-p.lines:
			if ok {
				return line, nil
			}
			return nil, p.ending(ctx)
		case <-exited:
			// Its last lines are still to be read, but a child that left the group
			// could hold the pipe open for ever.
			exited, abandon = nil, time.After(grace)
		case <-abandon:
			return nil, p.exitError()
		case <-p.stderr.flooded:
			return nil, errFlood
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// ending says why there are no more lines.
func (p *pipe) ending(ctx context.Context) error {
	if p.readErr != nil {
		return p.readErr
	}
	select {
	case <-p.exited:
		return p.exitError()
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(grace):
		return errors.New("the agent closed its standard output without answering")
	}
}

func (p *pipe) exitError() error {
	return fmt.Errorf("the agent ended without answering (%v)", p.cmd.ProcessState)
}

// missedTrial reports whether the process exited before it read any of its trial,
// which shows in the trial's first bytes being still in the pipe.
func (p *pipe) missedTrial() bool {
	select {
	case <-p.exited:
	default:
		return false
	}
	select {
	case <-p.written:
	case <-time.After(grace / 3): // The trial is larger than the pipe, which is full by now.
	}
	p.stdin.Close()
	const opening = `{"type":"trial"`
	head, _ := io.ReadAll(io.LimitReader(p.unread, int64(len(opening))))
	return string(head) == opening
}

// stop ends the process and returns what is left of its standard error.
func (p *pipe) stop() string {
	close(p.stopped)
	defer p.closeFiles()
	return p.kill()
}

func (p *pipe) closeFiles() {
	p.unread.Close()
	p.stdin.Close()
	p.stdout.Close()
}
