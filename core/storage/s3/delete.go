package s3

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const parallelDeletes = 8

// Delete implements storage.Store. It deletes in bulk, and then one by one each
// key that the store did not report as deleted.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	var first error
	for batch := range slices.Chunk(keys, maxKeys) {
		if len(batch) > 1 && !s.bulkRefused.Load() {
			batch = s.deleteInBulk(ctx, batch)
		}
		failing, err := s.deleteEach(ctx, batch)
		first = cmp.Or(first, err)
		if failing {
			break
		}
	}
	return first
}

// deleteInBulk returns the keys that may remain.
func (s *Store) deleteInBulk(ctx context.Context, keys []string) []string {
	gone := make(map[string]bool, len(keys))
	err := s.retry(ctx, func(a *attempt) error {
		results, err := s.client.RemoveObjectsWithIter(a.ctx, s.bucket, func(yield func(minio.ObjectInfo) bool) {
			for _, key := range keys {
				if !yield(minio.ObjectInfo{Key: s.prefix + key}) {
					return
				}
			}
		}, minio.RemoveObjectsOptions{})
		if err != nil {
			return err
		}
		for result := range results {
			if result.Err == nil {
				gone[result.ObjectName] = true
			} else if storeError(result.Err).StatusCode != 0 { // The request failed, and not just one key.
				err = result.Err
			}
		}
		return err
	})
	if status := storeError(err).StatusCode; status == http.StatusNotImplemented || status == http.StatusMethodNotAllowed {
		s.bulkRefused.Store(true)
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return gone[s.prefix+key] })
}

// deleteEach goes on past a key that the store will not delete, but not past a
// store that is failing.
func (s *Store) deleteEach(ctx context.Context, keys []string) (failing bool, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for _, key := range keys {
		group.Go(func() error {
			err := s.retry(ctx, func(a *attempt) error {
				return s.client.RemoveObject(a.ctx, s.bucket, s.prefix+key, minio.RemoveObjectOptions{})
			})
			if err == nil || storeError(err).Code == "NoSuchKey" {
				return nil
			}
			if transient(err) {
				stop(err)
			}
			return s.explain(deleteObject, key, err)
		})
	}
	err = group.Wait()
	return ctx.Err() != nil, err
}
