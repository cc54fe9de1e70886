package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"

	"searchd/core/storage"
)

var errRange = errors.New("the store did not send the range that was asked for")

// Get implements storage.Store. A body that is cut short or stalls is resumed
// where it stopped.
func (s *Store) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if offset < 0 || length < storage.ToEnd {
		return nil, s.explain(getObject, key, fmt.Errorf("%d bytes from %d is not a range", length, offset))
	}
	d := &download{store: s, ctx: ctx, key: key, offset: offset, end: math.MaxInt64}
	if length != storage.ToEnd && length < math.MaxInt64-offset {
		d.end = offset + length
	}
	if err := d.open(); err != nil {
		return nil, s.explain(getObject, key, err)
	}
	return d, nil
}

// A download reads the bytes from offset to end, over as many requests as it takes.
type download struct {
	store       *Store
	ctx         context.Context
	key         string
	offset, end int64
	etag        string // so that a resumed body is of the same object

	attempt *attempt
	body    io.ReadCloser
	retries retryState
	err     error
}

func (d *download) open() error {
	for {
		d.attempt, d.body = d.store.newAttempt(d.ctx), http.NoBody
		err := d.request()
		if err == nil {
			d.attempt.timer.Stop() // Only time spent in Read counts against the store.
			return nil
		}
		if err = d.store.waitToRetry(d.ctx, &d.retries, d.release(err)); err != nil {
			return err
		}
	}
}

func (d *download) request() error {
	options := minio.GetObjectOptions{ServerSideEncryption: d.store.customerKey()}
	if d.end != math.MaxInt64 {
		// HTTP has no empty range, and the key must still be looked for.
		options.Set("Range", fmt.Sprintf("bytes=%d-%d", d.offset, max(d.offset, d.end-1)))
	} else {
		// Even from 0, so that the reply states the size however its body is framed.
		options.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	}
	if d.etag != "" {
		options.Set("If-Match", `"`+d.etag+`"`)
	}
	body, info, header, err := d.store.client.GetObject(d.attempt.ctx, d.store.bucket, d.store.prefix+d.key, options)
	if storeError(err).StatusCode == http.StatusRequestedRangeNotSatisfiable && d.etag == "" {
		d.end = d.offset
		return nil
	}
	if err != nil {
		return err
	}
	d.body = body
	if d.offset > 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.offset)) {
		return errRange
	}
	_, total, _ := strings.Cut(header.Get("Content-Range"), "/")
	if size, err := strconv.ParseInt(total, 10, 64); err == nil {
		d.end = max(d.offset, min(d.end, size))
	} else if d.etag == "" && info.Size >= 0 {
		d.end = min(d.end, d.offset+info.Size)
	}
	d.etag = info.ETag
	return nil
}

func (d *download) Read(p []byte) (int, error) {
	for d.err == nil {
		if d.offset == d.end {
			return 0, io.EOF
		}
		d.attempt.progressed()
		n, err := d.body.Read(p[:min(int64(len(p)), d.end-d.offset)])
		d.attempt.timer.Stop()
		d.offset += int64(n)
		switch {
		case n > 0 || err == nil:
			d.retries = retryState{}
			return n, nil // A body that failed fails again on the next call.
		case err == io.EOF && d.end == math.MaxInt64: // A chunked body, which ended properly.
			return 0, io.EOF
		case err == io.EOF:
			err = io.ErrUnexpectedEOF
		}
		if err = d.store.waitToRetry(d.ctx, &d.retries, d.release(err)); err == nil {
			err = d.open()
		}
		d.err = d.store.explain(getObject, d.key, err)
	}
	return 0, d.err
}

func (d *download) release(err error) error {
	d.body.Close()
	return d.attempt.end(err)
}

func (d *download) Close() error {
	d.err = http.ErrBodyReadAfterClose
	return d.release(nil)
}
