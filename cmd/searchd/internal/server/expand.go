package server

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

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
