package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testetcd"
	"searchd/internal/testkit/testnet"
)

// hangTimeout only turns a hang into a failure.
const hangTimeout = time.Minute

func options(t *testing.T, name, address string) Options {
	return Options{
		Self: Node{name, "http://" + name}, Storage: "s3://bucket", Etcd: []string{"http://" + address},
		Prefix: "/searchd", Lease: 4 * time.Second, SavedMembers: filepath.Join(t.TempDir(), "memo"),
	}
}

func join(t *testing.T, opts Options) *Membership {
	t.Helper()
	m, err := Join(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

func awaitReport(t *testing.T, m *Membership, reached func(Report) bool) {
	t.Helper()
	giveUp := time.Now().Add(hangTimeout)
	for now := range time.Tick(10 * time.Millisecond) {
		if reached(m.Report()) {
			return
		} else if now.After(giveUp) {
			t.Fatalf("%s has %v, and reports %+v", m.opts.Self.Name, m.View().Names(), m.Report())
		}
	}
}

// sees waits until a node is registered and has just these members.
func awaitMembers(t *testing.T, m *Membership, names string) {
	t.Helper()
	awaitReport(t, m, func(r Report) bool { return r.Trouble == nil && strings.Join(m.View().Names(), " ") == names })
}

func TestNodesSeeEachOtherJoinStandAsideLeaveAndLapse(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t)
	a, b, c := join(t, options(t, "a", etcd.Address)), join(t, options(t, "b", etcd.Address)), join(t, options(t, "c", etcd.Address))
	awaitMembers(t, a, "a b c")
	b.Withdraw(true)
	awaitMembers(t, a, "a c")
	awaitMembers(t, b, "a c")
	b.Withdraw(false)
	awaitMembers(t, a, "a b c")
	if err := b.Leave(t.Context()); err != nil {
		t.Fatal(err)
	}
	awaitMembers(t, a, "a c")
	awaitMembers(t, b, "a c")
	c.Close()
	awaitMembers(t, a, "a")
}

func TestWithoutEtcdANodeKeepsItsViewEvenAcrossARestart(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t)
	first := options(t, "a", etcd.Address)
	a, b := join(t, first), join(t, options(t, "b", etcd.Address))
	awaitMembers(t, a, "a b")
	awaitMembers(t, b, "a b")
	etcd.Kill()
	awaitReport(t, b, func(r Report) bool { return r.Trouble != nil })
	a.Close()
	a = join(t, first)
	for _, m := range []*Membership{a, b} {
		if got := m.View().Names(); !slices.Equal(got, []string{"a", "b"}) || m.Report().Trouble == nil {
			t.Errorf("got %v and %+v", got, m.Report())
		}
	}
	etcd.Restart()
	awaitMembers(t, a, "a b")
	awaitMembers(t, b, "a b")
}

func TestTheFirstNodeBackFromAnOutageWaitsALeaseForTheOthers(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t)
	link := testnet.NewLink(t, etcd.Address)
	a, b, witness := join(t, options(t, "a", link.Address)), join(t, options(t, "b", link.Address)), join(t, options(t, "w", etcd.Address))
	awaitMembers(t, a, "a b w")
	link.Cut()
	awaitMembers(t, witness, "w")
	b.Close()
	during := a.View()
	link.Restore()
	<-during.Replaced()
	if got := a.View().Names(); len(got) != 3 {
		t.Errorf("on its return, a has only %v", got)
	}
	awaitMembers(t, a, "a w")
}

// Calls go to the members in turn, and a change takes as many calls as there are members.
func TestANodeReachesEtcdPastAMemberThatHasFallenSilent(t *testing.T) {
	t.Parallel()
	members := testetcd.StartMembers(t, 3)
	link := testnet.NewLink(t, members[0].Address)
	opts := options(t, "a", link.Address)
	opts.Etcd, opts.Lease = append(opts.Etcd, "http://"+members[1].Address, "http://"+members[2].Address), 12*time.Second
	a, witness := join(t, opts), join(t, options(t, "w", members[1].Address))
	awaitMembers(t, a, "a w")
	awaitMembers(t, witness, "a w")
	link.Cut()
	check.NoError(t, a.await(t.Context(), func() { a.own.Aside = true }))
	awaitMembers(t, witness, "w")
	check.NoError(t, a.Leave(t.Context()))
}

func TestNodesNameTheSettingsInWhichTheyDiffer(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t)
	opts := options(t, "a", etcd.Address)
	opts.Digests = map[string]string{"defaults": "1", "plugins.p": "1"}
	a, b := join(t, opts), join(t, options(t, "b", etcd.Address))
	differs := func(want string) {
		t.Helper()
		awaitReport(t, a, func(r Report) bool { return len(r.Nodes) > 1 && fmt.Sprint(r.Nodes[len(r.Nodes)-1].Differs) == want })
	}
	b.Describe(map[string]string{"defaults": "1", "plugins.p": "2", "plugins.q": "1"})
	differs("[plugins.p plugins.q]")
	b.Describe(map[string]string{wire.SecretDigest: "other"})
	differs("[cluster.secret]")
	b.Describe(opts.Digests)
	differs("[]")

	opts = options(t, "c", etcd.Address)
	opts.Storage = "s3://another"
	c := join(t, opts)
	differs("[storage]")
	awaitMembers(t, a, "a b")
	awaitMembers(t, c, "c")
}

func TestASecondNodeWithANameOwnsNothingUntilTheFirstHasGone(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t)
	opts := options(t, "a", etcd.Address)
	first := join(t, opts)
	awaitMembers(t, first, "a")
	opts = options(t, "a", etcd.Address)
	opts.Self.URL = "http://elsewhere"
	second := join(t, opts)
	awaitReport(t, second, func(r Report) bool { return r.Trouble != nil && strings.Contains(r.Trouble.Error(), "cluster.name") })
	if second.View().Has(opts.Self) {
		t.Error("both nodes take the name's scopes")
	}
	if err := first.Leave(t.Context()); err != nil {
		t.Fatal(err)
	}
	awaitReport(t, second, func(r Report) bool { return r.Trouble == nil && second.View().Has(opts.Self) })
}

func TestANodeJoinsByTLSWithAPasswordAndIsToldOfAWrongOne(t *testing.T) {
	t.Parallel()
	folder, pool := t.TempDir(), x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(testnet.Certify(t, folder)))
	certificate, err := tls.LoadX509KeyPair(filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem"))
	if err != nil {
		t.Fatal(err)
	}
	opts := options(t, "a", "")
	opts.Etcd = []string{"https://" + testetcd.StartTLS(t, folder).Address}
	opts.TLS = &tls.Config{RootCAs: pool, Certificates: []tls.Certificate{certificate}}
	admin, err := clientv3.New(clientv3.Config{Endpoints: opts.Etcd, TLS: opts.TLS, Logger: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	ctx := t.Context()
	failure := func(_ any, err error) error { return err }
	if err := errors.Join(
		failure(admin.UserAdd(ctx, "root", "r")), failure(admin.UserGrantRole(ctx, "root", "root")),
		failure(admin.RoleAdd(ctx, "nodes")), failure(admin.UserAdd(ctx, "node", "right")), failure(admin.UserGrantRole(ctx, "node", "nodes")),
		failure(admin.RoleGrantPermission(ctx, "nodes", "/searchd/", clientv3.GetPrefixRangeEnd("/searchd/"), clientv3.PermissionType(clientv3.PermReadWrite))),
		failure(admin.AuthEnable(ctx)),
	); err != nil {
		t.Fatal(err)
	}

	opts.Lease = time.Minute // A round must have time for bcrypt.
	opts.User, opts.Password = "node", "right"
	awaitMembers(t, join(t, opts), "a")
	turnedAway := func(opts Options) {
		t.Helper()
		m, err := Join(ctx, opts)
		if err == nil { // The answer came too late for the start.
			defer m.Close()
			awaitReport(t, m, func(r Report) bool { err = r.Trouble; return isAuthFailure(err) })
		}
		if !strings.Contains(err.Error(), "cluster.etcd_password") {
			t.Errorf("got %v", err)
		}
	}
	wrong, outside := opts, opts
	wrong.Password, outside.Prefix = "wrong", "/other"
	turnedAway(wrong)
	turnedAway(outside)
}
