package s3

import (
	"context"
	"net/url"
	"time"
)

// SetClock replaces the clock by which credentials age.
func (s *Store) SetClock(now func() time.Time) { s.now = now }

// SetSleep replaces the pause between attempts.
func (s *Store) SetSleep(sleep func(context.Context, time.Duration) bool) { s.sleep = sleep }

// Address returns where a request for a key would go, and sends none if the region is set.
func (s *Store) Address(ctx context.Context, key string) (*url.URL, error) {
	return s.client.PresignedGetObject(ctx, s.bucket, key, time.Minute, nil)
}
