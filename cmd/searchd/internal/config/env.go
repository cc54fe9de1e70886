package config

import (
	"fmt"
	"strings"
)

// override applies the settings that have a variable, and perhaps a flag.
func (c *Config) override(flags Flags, lookupEnv func(string) (string, bool)) error {
	for _, s := range []struct {
		variable, flag, flagValue string
		set                       func(string) error
	}{
		{"SEARCH_STORAGE", "--storage", flags.Storage, into(&c.Storage.URL, storageFrom("."))},
		{variable: "SEARCH_STORAGE_AWS_ENDPOINT", set: into(&c.Storage.Endpoint, parseEndpoint)},
		{variable: "SEARCH_STORAGE_AWS_REGION", set: into(&c.Storage.Region, parseWord)},
		{variable: "SEARCH_STORAGE_AWS_ACCESS_KEY_ID", set: into(&c.Storage.AccessKeyID, parseWord)},
		{variable: "SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY", set: into(&c.Storage.SecretAccessKey, parseWord)},
		{variable: "SEARCH_STORAGE_ALLOW_HTTP", set: into(&c.Storage.AllowHTTP, parseSwitch)},
		{variable: "SEARCH_BACKUP_AWS_ENDPOINT", set: into(&c.Backup.Endpoint, parseEndpoint)},
		{variable: "SEARCH_BACKUP_AWS_REGION", set: into(&c.Backup.Region, parseWord)},
		{variable: "SEARCH_BACKUP_AWS_ACCESS_KEY_ID", set: into(&c.Backup.AccessKeyID, parseWord)},
		{variable: "SEARCH_BACKUP_AWS_SECRET_ACCESS_KEY", set: into(&c.Backup.SecretAccessKey, parseWord)},
		{variable: "SEARCH_BACKUP_ALLOW_HTTP", set: into(&c.Backup.AllowHTTP, parseSwitch)},
		{"SEARCH_LISTEN", "--listen", flags.Listen, into(&c.Server.Listen, parseListen)},
		{variable: "SEARCH_TOKEN", set: into(&c.Token, parseToken)},
		{variable: "SEARCH_TLS_CERT_PATH", set: into(&c.Server.TLSCert, pathFrom("."))},
		{variable: "SEARCH_TLS_KEY_PATH", set: into(&c.Server.TLSKey, pathFrom("."))},
		{variable: "SEARCH_CA", set: into(&c.Authorities, parseAuthorities)},
		{variable: "SEARCH_CACHE_DIR", set: into(&c.Cache.Dir, pathFrom("."))},
		{variable: "SEARCH_CLUSTER_ETCD", set: into(&c.Cluster.Etcd, parseEtcdURLs)},
		{variable: "SEARCH_CLUSTER_ADVERTISE", set: into(&c.Cluster.Advertise, parseAdvertise)},
		{variable: "SEARCH_CLUSTER_NAME", set: into(&c.Cluster.Name, parseNodeName)},
		{variable: "SEARCH_CLUSTER_PREFIX", set: into(&c.Cluster.Prefix, parseEtcdPrefix)},
		{variable: "SEARCH_CLUSTER_LEASE", set: into(&c.Cluster.Lease, parseLease)},
		{variable: "SEARCH_CLUSTER_SECRET", set: into(&c.Cluster.Secret, parseToken)},
		{variable: "SEARCH_CLUSTER_ETCD_USER", set: into(&c.Cluster.EtcdUser, parseWord)},
		{variable: "SEARCH_CLUSTER_ETCD_PASSWORD", set: into(&c.Cluster.EtcdPassword, parseWord)},
		{variable: "SEARCH_CLUSTER_ETCD_CA_PATH", set: into(&c.Cluster.EtcdCA, pathFrom("."))},
		{variable: "SEARCH_CLUSTER_ETCD_CERT_PATH", set: into(&c.Cluster.EtcdCert, pathFrom("."))},
		{variable: "SEARCH_CLUSTER_ETCD_KEY_PATH", set: into(&c.Cluster.EtcdKey, pathFrom("."))},
		{variable: "SEARCH_LOG_LEVEL", set: into(&c.Log.Level, parseLevel)},
	} {
		name, text, err := variable(s.variable, lookupEnv)
		if err != nil {
			return err
		}
		if name != s.variable {
			file, _ := lookupEnv(name)
			c.SecretFiles = append(c.SecretFiles, file)
		}
		if s.flagValue != "" {
			name, text = s.flag, s.flagValue
		}
		if text == "" {
			continue
		}
		if err := s.set(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// variable returns a variable's value and the form, plain or _FILE, that gave
// it. An empty variable is not set, as container files often leave them.
func variable(name string, lookupEnv func(string) (string, bool)) (form, value string, err error) {
	fileForm := name + "_FILE"
	value, _ = lookupEnv(name)
	file, _ := lookupEnv(fileForm)
	if file == "" {
		return name, value, nil
	}
	if value != "" {
		return "", "", fmt.Errorf("%s and %s are both set; unset one", name, fileForm)
	}
	if value, err = readSecretFile(file); err != nil {
		return "", "", fmt.Errorf("%s: %w", fileForm, err)
	}
	return fileForm, value, nil
}

// readSecretFile returns the one value that a file holds.
func readSecretFile(file string) (string, error) {
	value, err := readSecret(file)
	if value = strings.TrimRight(value, "\r\n"); err == nil && value == "" {
		err = fmt.Errorf("%s is empty; put the value in it", file)
	}
	return value, err
}
