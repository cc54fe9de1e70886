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
	var page minio.ListMultipartUploadsResult
	var failures []error
	for more := true; more; more = page.IsTruncated && page.NextKeyMarker+page.NextUploadIDMarker != "" {
		key, id := page.NextKeyMarker, page.NextUploadIDMarker
		err := s.retry(ctx, func(a *attempt) (err error) {
			page, err = s.client.ListMultipartUploads(a.ctx, s.bucket, s.prefix, key, id, "", maxKeys)
			return err
		})
		if err != nil {
			return s.explain("list the uploads in", "", err)
		}
		for _, u := range page.Uploads {
			if key, ours := strings.CutPrefix(u.Key, s.prefix); ours {
				failures = append(failures, s.explain("clear an upload of", key, s.abortIfAbandoned(ctx, u)))
			}
		}
	}
	return errors.Join(failures...)
}

func (s *Store) abortIfAbandoned(ctx context.Context, u minio.ObjectMultipartInfo) error {
	state, own := s.uploads.Load(u.UploadID)
	if state == running {
		return nil
	}
	if !own {
		last, err := s.lastActive(ctx, u)
		if storeError(err).Code == "NoSuchUpload" {
			return nil
		}
		// An upload with no date has no part either, and so holds no data.
		if err != nil || last.IsZero() {
			return err
		}
		if wait := abandonAfter - s.transport.now().Sub(last); wait > 0 {
			s.sweepIn(wait + time.Second) // The store's clock is read in whole seconds.
			return nil
		}
	}
	err := s.abort(ctx, u.Key, u.UploadID)
	if err == nil {
		s.uploads.Delete(u.UploadID)
	}
	return err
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
