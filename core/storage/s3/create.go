package s3

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"searchd/core/storage"
)

// markName is the metadata that says which call of Create made an object.
const markName = "Searchd-Create"

// Create implements storage.Store. An object of up to one part takes one
// request, and a larger one is sent in parts while write runs.
func (s *Store) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	u := &upload{store: s, ctx: ctx, key: key, mark: rand.Text()}
	defer u.release()
	if err := write(u); err != nil {
		return err
	}
	if u.id == "" && u.err == nil {
		return u.publish(u.put)
	}
	if err := u.finishParts(); err != nil {
		return err
	}
	err := u.publish(u.complete)
	u.completed = err == nil
	return err
}

func (u *upload) put(a *attempt) error {
	options := u.marked()
	options.SetMatchETagExcept("*")
	_, err := u.store.client.PutObject(a.ctx, u.store.bucket, u.name(), a.watch(u.buffer), int64(len(u.buffer)), digest(u.buffer), "", options)
	return err
}

func (u *upload) marked() minio.PutObjectOptions {
	return minio.PutObjectOptions{UserMetadata: map[string]string{markName: u.mark}, DisableContentSha256: true}
}

// digest is what the store checks a body against.
func digest(body []byte) string {
	sum := md5.Sum(body)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// publish sends the request that makes the object appear.
//
// Once an attempt may have taken effect, no later answer proves that the call
// had none: the key may be taken by that very attempt. From then on the outcome
// is success, if the object bears this call's mark, or else unknown.
func (u *upload) publish(send func(*attempt) error) error {
	if err := u.ctx.Err(); err != nil {
		return u.refused(err)
	}
	unsure := false
	err := u.store.retry(u.ctx, func(a *attempt) error {
		err := send(a)
		unsure = unsure || err != nil && !noEffect(err)
		return err
	})
	taken := storeError(err).StatusCode == http.StatusPreconditionFailed
	switch {
	case err == nil:
		return nil
	case !unsure && taken:
		return u.store.explain("create", u.key, storage.ErrExists)
	case !unsure:
		return u.refused(err)
	case (taken || storeError(err).Code == "NoSuchUpload") && u.isOurs():
		return nil
	}
	return fmt.Errorf("%w; the object may exist", u.store.explain("create", u.key, err))
}

func (u *upload) isOurs() bool {
	var info minio.ObjectInfo
	err := u.store.retry(u.ctx, func(a *attempt) (err error) {
		info, err = u.store.client.StatObject(a.ctx, u.store.bucket, u.name(), minio.StatObjectOptions{})
		return err
	})
	return err == nil && info.UserMetadata[markName] == u.mark
}

// refused wraps a failure that is certain to have created nothing.
func (u *upload) refused(err error) error {
	kind := storage.ErrRefused
	if full(err) {
		kind = storage.ErrFull
	}
	return fmt.Errorf("%w: %w", kind, u.store.explain("create", u.key, err))
}

const (
	partSize      = 8 << 20 // of every part but the last, as R2 demands
	maxParts      = 10_000
	parallelParts = 3 // so an upload holds at most four parts in memory
	abortTimeout  = 5 * time.Second
)

// An upload is the writer that Create hands out.
type upload struct {
	store  *Store
	ctx    context.Context
	key    string
	mark   string
	buffer []byte // the part being filled
	err    error

	// The rest is set once the object outgrows one part.
	id        string
	parts     []*minio.CompletePart
	senders   *errgroup.Group
	sending   context.Context // ends when a part fails
	stop      context.CancelFunc
	spare     chan []byte
	completed bool
}

func (u *upload) name() string { return u.store.prefix + u.key }

func (u *upload) Write(p []byte) (int, error) {
	written := 0
	for u.err == nil && written < len(p) {
		if len(u.buffer) == partSize {
			u.flush()
			continue
		}
		n := min(len(p)-written, partSize-len(u.buffer))
		u.buffer = append(u.buffer, p[written:written+n]...)
		written += n
	}
	return written, u.err
}

// flush sends the buffer as a part, and takes an empty one.
func (u *upload) flush() {
	if err := u.sendPart(); err != nil {
		u.err = u.refused(err)
		return
	}
	select {
	case u.buffer = <-u.spare:
	default:
		u.buffer = make([]byte, 0, partSize)
	}
}

func (u *upload) start() error {
	s := u.store
	err := s.retry(u.ctx, func(a *attempt) (err error) {
		u.id, err = s.client.NewMultipartUpload(a.ctx, s.bucket, u.name(), u.marked())
		return err
	})
	if err != nil {
		return err
	}
	s.uploads.Store(u.id, running)
	u.sending, u.stop = context.WithCancel(u.ctx)
	u.senders, u.sending = errgroup.WithContext(u.sending)
	u.senders.SetLimit(parallelParts)
	u.spare = make(chan []byte, parallelParts+1)
	return nil
}

func (u *upload) sendPart() error {
	if u.senders == nil {
		if err := u.start(); err != nil {
			return err
		}
	}
	if u.sending.Err() != nil {
		return context.Cause(u.sending)
	}
	if len(u.parts) == maxParts {
		return fmt.Errorf("the object is larger than %d parts of %d bytes", maxParts, partSize)
	}
	s, body, part := u.store, u.buffer, &minio.CompletePart{PartNumber: len(u.parts) + 1}
	u.parts = append(u.parts, part)
	u.senders.Go(func() error {
		options := minio.PutObjectPartOptions{Md5Base64: digest(body), DisableContentSha256: true}
		attempts := 0
		err := s.retry(u.sending, func(a *attempt) error {
			attempts++
			sent, err := s.client.PutObjectPart(a.ctx, s.bucket, u.name(), u.id, part.PartNumber, a.watch(body), int64(len(body)), options)
			part.ETag = sent.ETag
			return err
		})
		if err == nil && attempts == 1 { // The transport may still be reading the body of a failed attempt.
			u.spare <- body[:0]
		}
		return err
	})
	return nil
}

// finishParts sends the last part and waits for them all.
func (u *upload) finishParts() error {
	if u.err != nil {
		return u.err
	}
	err := u.sendPart()
	if err == nil {
		err = u.senders.Wait()
	}
	if err != nil {
		return u.refused(err)
	}
	return nil
}

func (u *upload) complete(a *attempt) error {
	parts := make([]minio.CompletePart, len(u.parts))
	for i, part := range u.parts {
		parts[i] = *part
	}
	var options minio.PutObjectOptions
	options.SetMatchETagExcept("*")
	_, err := u.store.client.CompleteMultipartUpload(a.ctx, u.store.bucket, u.name(), u.id, parts, options)
	return err
}

// release removes the parts of an upload that did not complete, even if the
// caller has gone. What it cannot remove is left to Sweep.
func (u *upload) release() {
	if u.senders == nil {
		return
	}
	u.stop()
	_ = u.senders.Wait() // Create has its outcome already.
	gone := u.completed
	if !gone {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTimeout)
		defer cancel()
		gone = u.store.abort(ctx, u.name(), u.id) == nil
	}
	if gone {
		u.store.uploads.Delete(u.id)
	} else {
		u.store.uploads.Store(u.id, abandoned)
		u.store.sweepIn(time.Minute)
	}
}
