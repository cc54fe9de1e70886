package s3

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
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

// errUploadSpent is a conflict in completing an upload. AWS then takes only a new upload,
// which is the caller's to make, since the parts are no longer at hand.
var errUploadSpent = errors.New("another request for the key spoiled the upload (409): write the object again")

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
	options := u.options()
	options.SetMatchETagExcept("*")
	return u.store.put(a, u.key, u.buffer, options)
}

func (s *Store) put(a *attempt, key string, body []byte, options minio.PutObjectOptions) error {
	_, err := s.client.PutObject(a.ctx, s.bucket, s.prefix+key, a.watch(body), int64(len(body)), digest(body), "", options)
	return err
}

func (u *upload) options() minio.PutObjectOptions {
	return minio.PutObjectOptions{UserMetadata: map[string]string{markName: u.mark}, ServerSideEncryption: u.store.encryption, DisableContentSha256: true}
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
	spent := errors.Is(err, errUploadSpent)
	switch {
	case err == nil:
		return nil
	case !unsure && (taken || spent && u.exists()):
		return u.store.explain(createObject, u.key, storage.ErrExists)
	case !unsure && notImplemented(err) && u.store.encryption == nil: // MinIO answers the same to encryption that it lacks.
		return fmt.Errorf("%w: %w", storage.ErrNoConditionalCreate, u.refused(err))
	case !unsure && notImplemented(err):
		return fmt.Errorf("%w: it lacks either this encryption or the conditional create (If-None-Match)", u.refused(err))
	case !unsure:
		return u.refused(err)
	case (taken || spent || storeError(err).Code == "NoSuchUpload") && u.isOurs():
		return nil
	}
	return fmt.Errorf("%w; the object may exist", u.store.explain(createObject, u.key, err))
}

func (u *upload) stat() (info minio.ObjectInfo, err error) {
	err = u.store.retry(u.ctx, func(a *attempt) (err error) {
		info, err = u.store.client.StatObject(a.ctx, u.store.bucket, u.name(), minio.StatObjectOptions{ServerSideEncryption: u.store.customerKey()})
		return err
	})
	return info, err
}

func (u *upload) exists() bool {
	_, err := u.stat()
	return err == nil
}

func (u *upload) isOurs() bool {
	info, err := u.stat()
	return err == nil && info.UserMetadata[markName] == u.mark
}

// refused wraps a failure that is certain to have created nothing.
func (u *upload) refused(err error) error {
	kind := storage.ErrRefused
	if full(err) {
		kind = storage.ErrFull
	}
	return fmt.Errorf("%w: %w", kind, u.store.explain(createObject, u.key, err))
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
		u.id, err = s.client.NewMultipartUpload(a.ctx, s.bucket, u.name(), u.options())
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
	return u.writeRecord()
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
		options := minio.PutObjectPartOptions{Md5Base64: digest(body), SSE: s.customerKey(), DisableContentSha256: true}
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
	options := minio.PutObjectOptions{ServerSideEncryption: u.store.customerKey()}
	options.SetMatchETagExcept("*")
	_, err := u.store.client.CompleteMultipartUpload(a.ctx, u.store.bucket, u.name(), u.id, parts, options)
	if conflicted(err) {
		return fmt.Errorf("%w: %w", errUploadSpent, err)
	}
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTimeout)
	defer cancel()
	if !u.completed && u.store.abort(ctx, u.name(), u.id) != nil {
		u.store.uploads.Store(u.id, abandoned)
		u.store.sweepIn(time.Minute)
		return
	}
	_ = u.store.Delete(ctx, u.recordKey()) // A record holds none of the object's bytes.
	u.store.uploads.Delete(u.id)
}
