package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

var (
	nodeNameForm    = regexp.MustCompile(`^[A-Za-z0-9\[][A-Za-z0-9_.:\[\]-]{0,259}$`)
	parseNodeName   = matching(nodeNameForm, "cannot name a node; use 1 to 260 letters, digits, _, ., : and -, starting with a letter or a digit")
	parseEtcdPrefix = matching(regexp.MustCompile(`^[A-Za-z0-9_./-]{1,128}$`), `cannot start etcd's keys; use 1 to 128 letters, digits, _, ., / and -, such as "/searchd"`)
)

// Cluster is the [cluster] table, with the SEARCH_CLUSTER_ variables.
type Cluster struct {
	// Etcd has the URLs of etcd's members. It is empty without a cluster.
	Etcd []string
	// Advertise is the URL at which other nodes reach this one, or "" for the
	// address that it listens on. Name is "" for that URL's host and port.
	Advertise, Name string
	// Prefix starts the cluster's keys in etcd.
	Prefix string
	Lease  time.Duration
	// Secret proves to a node that a call comes from another. It is the server's
	// token unless it was set.
	Secret string

	EtcdUser, EtcdPassword string
	// EtcdCA, EtcdCert and EtcdKey are paths, or "".
	EtcdCA, EtcdCert, EtcdKey string
}

// On reports whether the server is a node of a cluster.
func (c Cluster) On() bool { return len(c.Etcd) > 0 }

// parseHostURL takes a URL that has only a scheme and a host. No message quotes
// it, since it may hold a password.
func parseHostURL(text, example string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !nodeNameForm.MatchString(u.Host) || u.Hostname() == "" ||
		*u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return nil, fmt.Errorf("must be an http or https URL with no user, path or query, such as %q", example)
	}
	if u.Port() != "" {
		_, err = parseListen(u.Host)
	}
	return u, err
}

func parseEtcdURL(text string) (string, error) {
	u, err := parseHostURL(text, "http://10.0.0.2:2379")
	if err != nil {
		return "", err
	}
	return u.Scheme + "://" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "2379")), nil
}

func parseAdvertise(text string) (string, error) {
	u, err := parseHostURL(text, "http://10.0.0.7:8080")
	switch {
	case err != nil:
		return "", err
	case net.ParseIP(u.Hostname()).IsUnspecified() || u.Port() == "0":
		return "", fmt.Errorf("other nodes cannot call %s; give this machine's own address and port", u)
	}
	return u.String(), nil
}

func parseLease(text string) (time.Duration, error) {
	lease, err := durationIn("2s", "5m")(text)
	if err == nil && lease%time.Second != 0 {
		err = errors.New(`etcd counts a lease in whole seconds; write one such as "10s"`)
	}
	return lease, err
}

// checkCluster makes the checks that span the file and the environment.
func (c *Config) checkCluster() error {
	t := &c.Cluster
	if !t.On() {
		if c.clusterInFile || t.Advertise != "" {
			return errors.New(`a cluster needs etcd; set cluster.etcd, such as ["http://10.0.0.2:2379"], or SEARCH_CLUSTER_ETCD`)
		}
		return nil
	}
	secure := strings.HasPrefix(t.Etcd[0], "https:")
	switch {
	case slices.ContainsFunc(t.Etcd, func(u string) bool { return strings.HasPrefix(u, "https:") != secure }):
		return errors.New("cluster.etcd mixes http and https; use one for every member")
	case (t.EtcdUser == "") != (t.EtcdPassword == ""):
		return errors.New("only one of cluster.etcd_user and cluster.etcd_password is set; set both, or neither")
	case (t.EtcdCert == "") != (t.EtcdKey == ""):
		return errors.New("only one of cluster.etcd_cert and cluster.etcd_key is set; set both, or neither")
	case !secure && t.EtcdCA+t.EtcdCert != "":
		return errors.New("cluster.etcd is plain HTTP, so etcd_ca and etcd_cert would not be used; write https://, or remove them")
	}
	if t.EtcdKey != "" {
		c.SecretFiles = append(c.SecretFiles, t.EtcdKey)
	}
	t.Secret = cmp.Or(t.Secret, c.Token)
	for _, k := range c.Keys {
		if k.Secret == t.Secret {
			return fmt.Errorf("cluster.secret is also the token of key %q, who could then act as a node; give each its own", k.Name)
		}
	}
	return nil
}

// CheckNode makes the checks that only a server needs, so that a command may
// share its file.
func (c *Config) CheckNode() error {
	if !c.Cluster.On() {
		return nil
	}
	host, _, _ := net.SplitHostPort(c.Server.Listen)
	switch {
	case !c.Storage.Remote():
		return wire.Errorf(core.ErrInvalid, "the nodes of a cluster share a bucket, but the storage is the directory %s; set SEARCH_STORAGE to s3://bucket/prefix, or remove [cluster]", c.Storage.URL)
	case c.Token == "":
		return wire.Errorf(core.ErrInvalid, "the nodes of a cluster share a token; set SEARCH_TOKEN to the same %d or more random bytes on each", wire.MinToken)
	case c.Cluster.Advertise == "" && (host == "" || net.ParseIP(host).IsUnspecified()):
		return wire.Errorf(core.ErrInvalid, "listening on %s does not tell other nodes where to call; set cluster.advertise or SEARCH_CLUSTER_ADVERTISE to this machine's URL", c.Server.Listen)
	}
	_, err := c.Cluster.EtcdTLS()
	return err
}

// EtcdTLS reads the files for calling etcd, and returns nil for plain HTTP. The
// client's certificate is read again for each connection, so that it can be renewed.
func (c Cluster) EtcdTLS() (*tls.Config, error) {
	if !strings.HasPrefix(c.Etcd[0], "https:") {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.EtcdCA != "" {
		pem, err := readSmallFile(c.EtcdCA)
		if err == nil {
			config.RootCAs, err = parseAuthorities(pem)
		}
		if err != nil {
			return nil, wire.Errorf(core.ErrInvalid, "cluster.etcd_ca: %v", err)
		}
	}
	if c.EtcdCert == "" {
		return config, nil
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(c.EtcdCert, c.EtcdKey)
		return &certificate, err
	}
	if _, err := config.GetClientCertificate(nil); err != nil {
		return nil, wire.Errorf(core.ErrInvalid, "cluster.etcd_cert and cluster.etcd_key: %v; give a PEM certificate and its private key", err)
	}
	return config, nil
}
