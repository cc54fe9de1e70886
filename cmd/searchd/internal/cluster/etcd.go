package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"searchd/internal/retry"
)

// joinWait is how long a start waits for etcd.
const joinWait = 2 * time.Second

// Join registers a node, and follows the membership until Close. It fails only if
// etcd refuses the credentials: without etcd, the node starts from its saved members.
func Join(ctx context.Context, opts Options) (*Membership, error) {
	m := newMembership(opts)
	s := &etcdSession{Membership: m, folder: strings.TrimSuffix(opts.Prefix, "/") + "/nodes/"}
	m.trouble = errors.New("etcd has not answered yet")
	var following context.Context
	following, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.follow(following)

	ctx, cancel := context.WithTimeout(ctx, joinWait)
	defer cancel()
	if err := m.await(ctx, func() {}); isAuthFailure(err) {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// An etcdSession is a membership's side of etcd. Only follow's goroutine uses it.
type etcdSession struct {
	*Membership
	folder string
	client *clientv3.Client
	lease  clientv3.LeaseID
	// graceUntil ends the time for which nodes that etcd has lost still count.
	graceUntil time.Time
}

// period is the time between two rounds, and the most that one may take.
func (s *etcdSession) period() time.Duration { return max(s.opts.Lease/4, time.Second) }

// follow repeats a round that assumes nothing of the one before. A watch only makes
// the next one come sooner, so no event that it loses is needed.
func (s *etcdSession) follow(ctx context.Context) {
	defer close(s.done)
	for logged, watching := "", false; ctx.Err() == nil; {
		next := time.After(s.period())
		s.mu.Lock()
		waiters, own, left := s.waiters, s.own, s.left
		s.waiters = nil
		s.mu.Unlock()

		limited, cancel := context.WithTimeout(ctx, s.period())
		err := s.explain(s.round(limited, own, left))
		cancel()
		s.mu.Lock()
		s.trouble = err
		s.mu.Unlock()
		for _, w := range waiters {
			w <- err
		}
		switch {
		case ctx.Err() != nil:
		case err != nil && err.Error() != logged:
			logged = err.Error()
			s.opts.Logger.Warn("this node is not registered, and serves with the last membership that it knew", "cause", err)
		case err == nil && logged != "":
			logged = ""
			s.opts.Logger.Info("this node is registered again")
		}

		if !watching && s.client != nil {
			watching = true
			go s.watch(ctx, s.client)
		}
		select {
		case <-next:
		case <-s.changed:
		case <-ctx.Done():
		}
	}
	if s.client != nil {
		_ = s.client.Close() // It reports only that it was cancelled.
	}
}

// watch asks for a round at each change, until ctx ends.
func (s *etcdSession) watch(ctx context.Context, client *clientv3.Client) {
	for ctx.Err() == nil {
		for range client.Watch(clientv3.WithRequireLeader(ctx), s.folder, clientv3.WithPrefix(), clientv3.WithCreatedNotify()) {
			s.requestRound()
		}
		retry.Sleep(ctx, s.period())
	}
}

// round renews the lease, makes this node's key current, and reads the others'.
func (s *etcdSession) round(ctx context.Context, own record, left bool) error {
	if err := s.connect(); err != nil {
		return err
	}
	lapsed, err := s.renew(ctx, left)
	if err != nil {
		return err
	}
	var listing *clientv3.GetResponse
	err = s.ask(ctx, func(ctx context.Context) (err error) {
		listing, err = s.client.Get(ctx, s.folder, clientv3.WithPrefix())
		return err
	})
	if err != nil {
		return err
	}
	name, records := s.opts.Self.Name, map[string]record{}
	var revision int64
	var holder clientv3.LeaseID
	for _, kv := range listing.Kvs {
		var r record
		node := strings.TrimPrefix(string(kv.Key), s.folder)
		if json.Unmarshal(kv.Value, &r) == nil && r.URL != "" {
			records[node] = r
		}
		if node == name {
			revision, holder = kv.ModRevision, clientv3.LeaseID(kv.Lease)
		}
	}
	// A key with this node's name and URL is that of an earlier process, or nobody's.
	found, registered := records[name]
	taken := !left && registered && found.URL != own.URL
	if !left && !taken && (holder != s.lease || !found.equal(own)) {
		if err := s.put(ctx, own, revision); err != nil {
			return err
		}
		records[name] = own
	}
	s.keepLostNodes(records, lapsed || !left && !registered)
	s.apply(records, lapsed)
	if taken {
		return fmt.Errorf("the node at %s has the name %q; give each its own cluster.name, or wait for that one's lease to end", found.URL, name)
	}
	return nil
}

// ask makes one call of a round, which must be safe to repeat. The client sends calls to
// etcd's members in turn, even to one that is silent or cut off from the others. So a call
// gets half of the round's remaining time, and the next member then gets the rest.
func (s *etcdSession) ask(ctx context.Context, call func(context.Context) error) error {
	if deadline, ok := ctx.Deadline(); ok && len(s.opts.Etcd) > 1 {
		brief, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
		if call(brief) == nil {
			return nil
		}
	}
	return call(ctx)
}

func (s *etcdSession) connect() (err error) {
	if s.client != nil {
		return nil
	}
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = s.period()/10, s.period()
	s.client, err = clientv3.New(clientv3.Config{
		Endpoints: s.opts.Etcd, TLS: s.opts.TLS, Username: s.opts.User, Password: s.opts.Password, Logger: zap.NewNop(),
		DialTimeout: s.period(), DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: s.period(),
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: s.period()})},
	})
	return err
}

// renew reports whether an earlier lease had ended.
func (s *etcdSession) renew(ctx context.Context, left bool) (lapsed bool, err error) {
	if s.lease != clientv3.NoLease {
		err = s.ask(ctx, func(ctx context.Context) (err error) {
			if left {
				_, err = s.client.Revoke(ctx, s.lease)
			} else {
				_, err = s.client.KeepAliveOnce(ctx, s.lease)
			}
			return err
		})
		if err == nil && !left {
			return false, nil
		}
		lapsed = errors.Is(err, rpctypes.ErrLeaseNotFound)
		if err != nil && !lapsed {
			return false, err
		}
		s.lease = clientv3.NoLease
	}
	if left {
		return false, nil
	}
	return lapsed, s.ask(ctx, func(ctx context.Context) error {
		granted, err := s.client.Grant(ctx, int64(s.opts.Lease/time.Second))
		if err == nil {
			s.lease = granted.ID
		}
		return err
	})
}

// put writes this node's key, unless it has changed since a revision.
func (s *etcdSession) put(ctx context.Context, own record, revision int64) error {
	key := s.folder + s.opts.Self.Name
	value, _ := json.Marshal(own) // Strings always encode.
	return s.ask(ctx, func(ctx context.Context) error {
		result, err := s.client.Txn(ctx).
			If(clientv3.Compare(clientv3.ModRevision(key), "=", revision)).
			Then(clientv3.OpPut(key, string(value), clientv3.WithLease(s.lease))).Commit()
		if err == nil && !result.Succeeded {
			err = errors.New("its key changed while it was being written")
		}
		return err
	})
}

// keepLostNodes keeps the nodes that etcd has lost, for one lease after it lost this one
// too. What kept this node away may have kept them all, and the first one back
// must not take every scope.
func (s *etcdSession) keepLostNodes(records map[string]record, lost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lost && !s.lastRound.IsZero() {
		s.graceUntil = time.Now().Add(s.opts.Lease)
	}
	if time.Now().After(s.graceUntil) {
		return
	}
	for name, r := range s.records {
		if _, ok := records[name]; !ok && name != s.opts.Self.Name {
			records[name] = r
		}
	}
}

// isAuthFailure reports whether an error will last until the credentials change.
func isAuthFailure(err error) bool {
	return errors.Is(err, rpctypes.ErrAuthFailed) || errors.Is(err, rpctypes.ErrPermissionDenied) || errors.Is(err, rpctypes.ErrUserEmpty)
}

func (s *etcdSession) explain(err error) error {
	switch {
	case isAuthFailure(err):
		return fmt.Errorf("etcd refuses this node (%w); set cluster.etcd_user and cluster.etcd_password to a user who may read and write %s", err, s.folder)
	case errors.Is(err, context.DeadlineExceeded) && s.opts.TLS != nil:
		return fmt.Errorf("etcd did not answer within %v; check cluster.etcd, its certificates and the network", s.period())
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("etcd did not answer within %v; check cluster.etcd and the network", s.period())
	}
	return err
}
