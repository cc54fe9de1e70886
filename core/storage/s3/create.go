package s3

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"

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
