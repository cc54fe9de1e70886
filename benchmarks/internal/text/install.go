package text

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/work"
)

// sources returns the content of a peer's files, as the input of what is made from them.
func sources(dir string, names ...string) (string, error) {
	var all []byte
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return "", err
		}
		all = append(all, data...)
	}
	return string(all), nil
}

// conda installs packages that the machine lacks, and returns their prefix.
func conda(env *bench.Env, name string, packages ...string) (string, error) {
	prefix := filepath.Join(env.Dir, "peers", name)
	return prefix, work.Step(prefix, strings.Join(packages, " "), func() error {
		args := []string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
		if _, err := work.Run(env.Dir, "micromamba", append(args, packages...)...); err != nil {
			return fmt.Errorf("install %s, or micromamba to fetch it: %w", name, err)
		}
		return nil
	})
}

// tool finds a program on PATH, or else installs the package that has it. It returns the
// start of a command line.
func tool(env *bench.Env, program, pinned string) ([]string, error) {
	if _, err := exec.LookPath(program); err == nil {
		return []string{program}, nil
	}
	prefix, err := conda(env, program+"-tools", pinned)
	return []string{"micromamba", "run", "--prefix", prefix, program}, err
}

// javaVersion returns the major version of the JDK at home, or 0 if there is none.
func javaVersion(home string) int {
	release, _ := os.ReadFile(filepath.Join(home, "release"))
	found := regexp.MustCompile(`JAVA_VERSION="(\d+)`).FindSubmatch(release)
	if _, err := os.Stat(filepath.Join(home, "bin", "javac")); err != nil || found == nil {
		return 0
	}
	version, _ := strconv.Atoi(string(found[1]))
	return version
}

func findJDK(env *bench.Env) (string, error) {
	const least = 21 // for Lucene 10
	best := os.Getenv("JAVA_HOME")
	if best != "" && javaVersion(best) >= least {
		return best, nil
	}
	homes, _ := filepath.Glob("/usr/lib/jvm/*")
	for _, home := range homes {
		if javaVersion(home) > javaVersion(best) {
			best = home
		}
	}
	if javaVersion(best) >= least {
		return best, nil
	}
	prefix, err := conda(env, "openjdk", "openjdk=25")
	return filepath.Join(prefix, "lib", "jvm"), err
}

func lucene(env *bench.Env) (program, error) {
	from, into := filepath.Join(env.Repo, "benchmarks", "lucene"), filepath.Join(env.Dir, "peers", "lucene")
	jdk, err := findJDK(env)
	if err != nil {
		return program{}, err
	}
	code, err := sources(from, "pom.xml", "Peer.java", "PartsFilter.java")
	if err != nil {
		return program{}, err
	}
	classes := into + ":" + filepath.Join(into, "*")
	err = work.Step(into, code+jdk, func() error {
		maven, err := tool(env, "mvn", "maven=3.9")
		if err != nil {
			return err
		}
		if _, err := runIn(from, maven, "--batch-mode", "--quiet",
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory="+into,
			"-DmarkersDirectory="+into); err != nil {
			return err
		}
		_, err = work.Run(from, filepath.Join(jdk, "bin", "javac"), "-cp", classes, "-d", into, "Peer.java", "PartsFilter.java")
		return err
	})
	version := fmt.Sprintf("%s on Java %d", pinned(code, `<version>(\d+\.[\d.]+)<`), javaVersion(jdk))
	return program{name: "Lucene", version: version, code: code, command: []string{
		filepath.Join(jdk, "bin", "java"), "--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED",
		"-Xms3g", "-Xmx3g", "-XX:+UseParallelGC", "-XX:+AlwaysPreTouch", fmt.Sprint("-XX:ActiveProcessorCount=", env.Threads),
		"-cp", classes, "Peer",
	}}, err
}

func tantivy(env *bench.Env) (program, error) {
	from, target := filepath.Join(env.Repo, "benchmarks", "tantivy"), filepath.Join(env.Dir, "peers", "cargo")
	code, err := sources(from, "Cargo.toml", "Cargo.lock", "src/main.rs", "src/parts.rs")
	if err != nil {
		return program{}, err
	}
	path := filepath.Join(env.Dir, "peers", "tantivy")
	err = work.Step(path, code, func() error {
		cargo, err := tool(env, "cargo", "rust=1.95")
		if err != nil {
			return err
		}
		cargo = append([]string{"env", "RUSTFLAGS=-C target-cpu=native"}, cargo...)
		if _, err := runIn(from, cargo, "build", "--release", "--locked", "--target-dir", target); err != nil {
			return err
		}
		return os.Link(filepath.Join(target, "release", "tantivy-peer"), path)
	})
	return program{name: "Tantivy", version: pinned(code, `version = "=([\d.]+)"`), code: code, command: []string{path}}, err
}

// pinned returns the first group of the pattern's first match.
func pinned(code, pattern string) string {
	if found := regexp.MustCompile(pattern).FindStringSubmatch(code); found != nil {
		return found[1]
	}
	return "of unknown version"
}
