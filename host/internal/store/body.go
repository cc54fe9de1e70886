package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"

	"searchd/core/storage"
	"searchd/host/internal/runtime"
)

// PieceSize is how much of a body passes between the guest and its caller at once.
const PieceSize = 256 << 10

// A body carries an object between a guest, which runs in a goroutine of its
// own, and the caller of Get or Create.
type body struct {
	// pieces has no buffer, and its receiver finishes one piece before it takes
	// the next, so the sender can fill two buffers in turn.
	pieces         chan []byte
	filling, other []byte
	// unread is the receiver's rest of a piece.
	unread []byte

	// done is closed when the call has ended, with err.
	done chan struct{}
	err  error
	// dropped is closed when the caller of Get wants no more.
	dropped chan struct{}

	// These belong to the guest's goroutine. moved counts its bytes, up to length.
	moved, length int64
	ended         bool
}

func newBody() *body {
	return &body{pieces: make(chan []byte), done: make(chan struct{}), dropped: make(chan struct{})}
}

// fill adds p to the body, and passes each full piece to send, until that fails.
// It keeps the last piece, even a full one.
func (b *body) fill(p []byte, send func() bool) bool {
	for len(p) > 0 {
		if len(b.filling) == PieceSize {
			if !send() {
				return false
			}
			b.filling, b.other = b.other[:0], b.filling
		}
		n := min(len(p), PieceSize-len(b.filling))
		b.filling, p = append(b.filling, p[:n]...), p[n:]
	}
	return true
}

// start runs the call in the background.
func (k *storeCall) start(ctx context.Context) {
	go func() {
		b := k.body
		defer close(b.done)
		b.err = k.run(ctx)
		if b.err == nil && k.Entry == createEntry && !b.ended {
			b.err = k.store.plugin.Failed("%s succeeded without reading the body to its end", createEntry)
		}
	}()
}

// Get implements storage.Store. The last piece is held back until the guest has
// succeeded, so a small object costs one hand-over and holds no instance.
func (s *store) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := s.checkKeys(key); err != nil {
		return nil, err
	}
	if offset < 0 {
		return nil, fmt.Errorf("cannot read %s from the offset %d", key, offset)
	}
	k := s.newCall(getEntry, key)
	k.body = newBody()
	k.body.length = length
	if length < 0 || length > math.MaxInt64-offset {
		length, k.body.length = storage.ToEnd, math.MaxInt64
	}
	k.args["offset"], k.args["length"] = strconv.FormatInt(offset, 10), strconv.FormatInt(length, 10)
	k.start(ctx)
	r := &download{body: k.body}
	r.advance()
	if r.end != nil && !errors.Is(r.end, io.EOF) {
		return nil, r.end
	}
	return r, nil
}

// writeBody reports whether the caller still reads.
func (k *storeCall) writeBody(p []byte) bool {
	b := k.body
	if int64(len(p)) > b.length-b.moved {
		k.Refuse("it gave more than the %d bytes that were asked for", b.length)
	}
	b.moved += int64(len(p))
	return !b.ended && b.fill(p, func() bool {
		k.awaitCaller(func() {
			select {
			case b.pieces <- b.filling:
			case <-b.dropped:
				b.ended = true
			case <-k.Stopped():
				panic(runtime.ErrStopped)
			}
		})
		return !b.ended
	})
}

// A download is the caller's side of a Get.
type download struct {
	*body
	// end is what follows unread, once that is known.
	end    error
	closed bool
}

func (r *download) advance() {
	select {
	case r.unread = <-r.pieces:
	case <-r.done:
		r.end = r.err
		if r.err == nil {
			r.unread, r.end = r.filling, io.EOF
		}
	}
}

func (r *download) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.end == nil {
		r.advance()
	}
	if len(r.unread) == 0 {
		return 0, r.end
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *download) Close() error {
	if !r.closed {
		r.closed, r.unread, r.end = true, nil, fs.ErrClosed
		close(r.dropped)
	}
	return nil
}

// Create implements storage.Store. The guest starts once there is a piece for it.
func (s *store) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := s.checkKeys(key); err != nil {
		return markedError{err, []error{storage.ErrRefused}}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	k := s.newCall(createEntry, key)
	k.body = newBody()
	w := &upload{body: k.body, start: func() { k.start(ctx) }}

	err := write(w)
	switch {
	case err == nil:
		if w.send() {
			close(w.pieces)
		}
		<-w.done
		return w.err
	case !w.started:
		return markedError{err, []error{storage.ErrRefused}}
	}
	// The guest is stopped before it sees an end, so it cannot keep half a body.
	cancel()
	<-w.done
	return err
}

// An upload is the caller's side of a Create.
type upload struct {
	*body
	start   func()
	started bool
}

func (w *upload) Write(p []byte) (int, error) {
	if !w.fill(p, w.send) {
		return 0, w.err
	}
	return len(p), nil
}

// send reports false if the call has failed.
func (w *upload) send() bool {
	if !w.started {
		w.started = true
		w.start()
	}
	select {
	case w.pieces <- w.filling:
		return true
	case <-w.done:
		return false
	}
}

func (k *storeCall) readBody(p []byte) int {
	b := k.body
	if len(p) == 0 {
		k.Refuse("it called body_read with no room")
	}
	for len(b.unread) == 0 && !b.ended {
		k.awaitCaller(func() {
			select {
			case piece, more := <-b.pieces:
				b.unread, b.ended = piece, !more
			case <-k.Stopped():
				panic(runtime.ErrStopped)
			}
		})
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n
}
