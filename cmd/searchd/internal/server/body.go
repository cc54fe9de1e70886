package server

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// chunked is fasthttp's length for a body that declares none.
const chunked = -1

// expectedExpansion is a guess at how far a compressed body expands.
const expectedExpansion = 4

// readBody leaves the whole body, expanded, in r.body.
func (s *Server) readBody(r *request) error {
	header := &r.http.Request.Header
	decompress, err := decompressorOf(header)
	if err != nil {
		return err
	}
	declared := header.ContentLength()
	expected := declared
	if declared == chunked {
		expected = smallBody
	} else if decompress != nil {
		expected *= expectedExpansion
	}
	if err := s.reserve(r, expected); err != nil {
		return err
	}
	if err := s.receive(r, declared); err != nil || decompress == nil {
		return err
	}
	return s.expand(r, decompress)
}

func (s *Server) receive(r *request, declared int) error {
	stream := r.http.RequestBodyStream()
	if stream == nil {
		return nil
	}
	most := declared
	if declared < 0 {
		most = limits.Body
	}
	if c, ok := r.http.Conn().(*conn); ok && most > prefetched {
		// A client that stops sending must not keep its memory from the others.
		stall := time.AfterFunc(s.opts.StallTimeout, func() { _ = c.SetReadDeadline(time.Now()) })
		defer stall.Stop()
		stream = &watchedBody{stream, c, stall, s.opts.StallTimeout}
	}
	err := s.fill(r, stream, most)
	r.drained = err == nil && len(r.body) >= declared
	if r.drained {
		return nil
	}
	if _, refused := errors.AsType[*core.Error](err); refused {
		return err
	}
	r.http.SetConnectionClose()
	return unreadable(err)
}

// fill reads to the end of a stream that should hold no more than most bytes. It
// takes memory as they arrive, never on a header's word.
func (s *Server) fill(r *request, stream io.Reader, most int) error {
	for {
		if have := len(r.body); have == cap(r.body) {
			r.body = append(make([]byte, 0, min(max(4*have, prefetched), most+1)), r.body...)
		}
		n, err := stream.Read(r.body[len(r.body):cap(r.body)])
		r.body = r.body[:len(r.body)+n]
		if err := s.extend(r, len(r.body)); err != nil {
			return err
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// A watchedBody notes each sign that its client is still sending.
type watchedBody struct {
	io.Reader
	conn    *conn
	stall   *time.Timer
	timeout time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.stall.Reset(b.timeout)
	markActive(b.conn)
	return b.Reader.Read(p)
}

// maxWindow is the largest zstd window that HTTP allows (RFC 9659).
const maxWindow = 8 << 20

// A decompressor undoes one Content-Encoding, and calls use with the result.
type decompressor func(packed io.Reader, use func(io.Reader) error) error

// decompressorOf returns nil for a body that is sent as it is.
func decompressorOf(h *fasthttp.RequestHeader) (decompressor, error) {
	switch name := string(h.ContentEncoding()); strings.ToLower(name) {
	case "", "identity":
		return nil, nil
	case "gzip", "x-gzip":
		return gunzip, nil
	case "zstd":
		return unzstd, nil
	default:
		return nil, wire.Errorf(core.ErrInvalid, "Content-Encoding: %s is not supported; use gzip or zstd, or send the body uncompressed", wire.Quote(name))
	}
}

func gunzip(packed io.Reader, use func(io.Reader) error) error {
	r, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	return use(r)
}

var zstdDecoders = sync.Pool{New: func() any {
	// These options are valid, and with them a decoder starts no goroutine.
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	return d
}}

func unzstd(packed io.Reader, use func(io.Reader) error) error {
	d := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(d)
	if err := d.Reset(packed); err != nil {
		return err
	}
	return errors.Join(use(d), d.Reset(nil))
}

// expanding bounds the decoders at work, whose windows no lease counts. None waits
// on a client, since a body is expanded only once it has arrived.
var expanding = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

// expand replaces the body by what it stands for, within the limits on any body.
func (s *Server) expand(r *request, decompress decompressor) error {
	expanding <- struct{}{}
	defer func() { <-expanding }()
	packed := bytes.NewReader(r.body)
	r.body = nil
	err := decompress(packed, func(plain io.Reader) error { return s.fill(r, plain, limits.Body) })
	e, refused := errors.AsType[*core.Error](err)
	switch {
	case err == nil:
		return nil
	case refused:
		return wire.Errorf(e.Code, "%s (a compressed body counts at its expanded size)", e.Message)
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return wire.Errorf(core.ErrInvalid, "body: its zstd window is over %d MiB; compress it without --long or --ultra", maxWindow>>20)
	}
	return wire.Errorf(core.ErrInvalid, "body: is cut short, or is not what Content-Encoding says; compress it again, or leave the header out")
}
