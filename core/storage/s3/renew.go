package s3

import (
	"context"
	"fmt"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// renewPause is the least time between two early renewals.
	renewPause = 10 * time.Second
	// expiryMargin is the time that a signed request has to reach the store.
	expiryMargin = 10 * time.Second
)

// A renewer holds the keys of a chain, and renews temporary ones in the background once
// four fifths of their life have passed. While the old keys are valid, no request waits
// for a renewal or fails with it. The library calls it under a lock.
type renewer struct {
	sources chain
	timeout time.Duration
	now     func() time.Time

	held    credentials.Value
	renewAt time.Time
	// pending has the outcome of a search that may have outlasted its caller.
	pending chan searchResult
	// due is one deadline for all callers, so that queued ones do not each wait a full timeout.
	due time.Time
}

type searchResult struct {
	value credentials.Value
	err   error
	at    time.Time
}

// RetrieveWithCredContext waits only so long, as the library gives a profile's
// credential_process no deadline.
func (r *renewer) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	select {
	case found := <-r.pending:
		r.take(found)
	default:
	}
	now, temporary := r.now(), !r.held.Expiration.IsZero()
	valid := hasKeys(r.held) && (!temporary || now.Before(r.held.Expiration.Add(-expiryMargin)))
	if r.pending == nil && (!valid || temporary && !now.Before(r.renewAt)) {
		r.startSearch(cc)
	}
	if valid {
		return r.held, nil
	}
	select {
	case found := <-r.pending:
		r.take(found)
		return found.value, found.err
	case <-time.After(max(time.Until(r.due), time.Millisecond)):
		return credentials.Value{}, fmt.Errorf("%w: the AWS profile or role gave no answer for %v", ErrNoCredentials, r.timeout)
	}
}

func (r *renewer) startSearch(cc *credentials.CredContext) {
	// The search serves later requests too, so it must not end with this one.
	detached := credentials.CredContext{Context: context.Background()}
	if cc != nil {
		detached.Client, detached.Endpoint = cc.Client, cc.Endpoint
	}
	pending := make(chan searchResult, 1)
	r.pending, r.due = pending, time.Now().Add(r.timeout)
	go func() {
		value, err := r.sources.search(&detached)
		pending <- searchResult{value, err, r.now()}
	}()
}

func (r *renewer) take(found searchResult) {
	r.pending, r.renewAt = nil, found.at.Add(renewPause)
	if found.err == nil {
		r.held = found.value
		r.renewAt = found.at.Add(max(renewPause, found.value.Expiration.Sub(found.at)/5*4))
	}
}

func (r *renewer) Retrieve() (credentials.Value, error) { return r.RetrieveWithCredContext(nil) }

// IsExpired makes the library ask for the keys at each request.
func (r *renewer) IsExpired() bool { return true }
