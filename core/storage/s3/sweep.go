package s3

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"searchd/internal/retry"
)

// abandonAfter is how long another process's upload must go without a new
// part, by the store's clock, before that process is taken to be dead.
const abandonAfter = 15 * time.Minute

type uploadState int

const (
	running uploadState = iota
	abandoned
)

// Sweep implements storage.Store. It aborts the uploads under the prefix that
// this store gave up, and those of other processes that have long been idle. It
// schedules another Sweep for the rest, since a process that has just replaced a dead
// one finds that one's uploads too recent to abort.
func (s *Store) Sweep(ctx context.Context) error {
	err := s.sweepListed(ctx, s.prefix)
	if err == nil && s.prefix != "" && s.transport.isMinIO.Load() {
		// MinIO takes a prefix for a whole key. Given none, a node lists the uploads that it has
		// begun since it started. That finds those of a searchd too old to keep records.
		err = s.sweepListed(ctx, "")
	}
	if err != nil {
		return err
	}
	return s.sweepRecorded(ctx)
}

// CheckSweep asks the store whether it will list uploads, and changes nothing. Usual
// policies lack that permission, and without it no Sweep succeeds.
func (s *Store) CheckSweep(ctx context.Context) error {
	_, err := s.listUploads(ctx, s.prefix, minio.ListMultipartUploadsResult{})
	return err
}

func (s *Store) listUploads(ctx context.Context, prefix string, after minio.ListMultipartUploadsResult) (page minio.ListMultipartUploadsResult, err error) {
	err = s.retry(ctx, func(a *attempt) (err error) {
		page, err = s.client.ListMultipartUploads(a.ctx, s.bucket, prefix, after.NextKeyMarker, after.NextUploadIDMarker, "", maxKeys)
		return err
	})
	return page, s.explain(listUploads, "", err)
}

// sweepListed clears this store's abandoned uploads among those that are listed under a prefix.
func (s *Store) sweepListed(ctx context.Context, prefix string) (err error) {
	var page minio.ListMultipartUploadsResult
	var failures []error
	for more := true; more; more = page.IsTruncated && page.NextKeyMarker+page.NextUploadIDMarker != "" {
		if page, err = s.listUploads(ctx, prefix, page); err != nil {
			return err
		}
		for _, u := range page.Uploads {
			if key, ours := strings.CutPrefix(u.Key, s.prefix); ours {
				_, err := s.abortIfAbandoned(ctx, u)
				failures = append(failures, s.explain(clearUpload, key, err))
			}
		}
	}
	return errors.Join(failures...)
}

// abortIfAbandoned reports whether the upload is gone.
func (s *Store) abortIfAbandoned(ctx context.Context, u minio.ObjectMultipartInfo) (gone bool, err error) {
	state, own := s.uploads.Load(u.UploadID)
	if state == running {
		return false, nil
	}
	if !own {
		last, err := s.lastActive(ctx, u)
		if storeError(err).Code == "NoSuchUpload" {
			return true, nil
		}
		// An upload with no date has no part either, and so holds no data.
		if err != nil || last.IsZero() {
			return false, err
		}
		if wait := abandonAfter - s.transport.now().Sub(last); wait > 0 {
			s.sweepIn(wait + time.Second) // The store's clock is read in whole seconds.
			return false, nil
		}
	}
	if err := s.abort(ctx, u.Key, u.UploadID); err != nil {
		return false, err
	}
	s.uploads.Delete(u.UploadID)
	return true, nil
}

// sweepIn sweeps after a wait, unless a sweep is due sooner.
func (s *Store) sweepIn(wait time.Duration) {
	s.nextSweep.Lock()
	defer s.nextSweep.Unlock()
	now := time.Now()
	if s.nextSweep.closed || s.nextSweep.due.After(now) && s.nextSweep.due.Before(now.Add(wait)) {
		return
	}
	if s.nextSweep.due.After(now) {
		s.nextSweep.cancel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.nextSweep.cancel, s.nextSweep.due = cancel, now.Add(wait)
	go func() {
		defer cancel()
		if !retry.Sleep(ctx, wait) {
			return
		}
		if err := s.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.sweepIn(abandonAfter)
		}
	}()
}

func (s *Store) lastActive(ctx context.Context, u minio.ObjectMultipartInfo) (time.Time, error) {
	last := u.Initiated
	var page minio.ListObjectPartsResult
	for more := true; more; more = page.IsTruncated && page.NextPartNumberMarker > 0 {
		marker := page.NextPartNumberMarker
		err := s.retry(ctx, func(a *attempt) (err error) {
			page, err = s.client.ListObjectParts(a.ctx, s.bucket, u.Key, u.UploadID, marker, maxKeys)
			return err
		})
		if err != nil {
			return last, err
		}
		for _, part := range page.ObjectParts {
			if part.LastModified.After(last) {
				last = part.LastModified
			}
		}
	}
	return last, nil
}

func (s *Store) abort(ctx context.Context, name, id string) error {
	return s.retry(ctx, func(a *attempt) error {
		if err := s.client.AbortMultipartUpload(a.ctx, s.bucket, name, id); storeError(err).Code != "NoSuchUpload" {
			return err
		}
		return nil
	})
}
