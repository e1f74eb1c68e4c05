package packs_test

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/yamlfile"
	"howdah.dev/howdah/packs"
)

// apacheArchives has the names in Apache's own archives that a pattern could take for the program's.
var apacheArchives = []string{
	"jars/spark-core_2.13-9.8.7.jar",
	"jars/spark-connect_2.13-9.8.7.jar",
	"lib/zookeeper-9.8.7.jar",
	"lib/zookeeper-jute-9.8.7.jar",
	"lib/zookeeper-prometheus-metrics-9.8.7.jar",
	"share/hadoop/common/hadoop-common-9.8.7.jar",
	"share/hadoop/common/lib/hadoop-shaded-guava-1.3.0.jar",
	"share/hadoop/common/lib/zookeeper-3.8.4.jar",
	"share/hadoop/hdfs/hadoop-hdfs-9.8.7.jar",
	"share/hadoop/hdfs/hadoop-hdfs-9.8.7-tests.jar",
	"share/hadoop/hdfs/hadoop-hdfs-client-9.8.7.jar",
	"share/hadoop/yarn/hadoop-yarn-common-9.8.7.jar",
	"share/hadoop/yarn/hadoop-yarn-server-common-9.8.7.jar",
}

func readBuiltIn(t *testing.T, name string) []byte {
	t.Helper()
	content, err := fs.ReadFile(packs.BuiltIn(), name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// lockedJars returns where a Maven lock puts the jars that have no classifier.
func lockedJars(lock []byte) (jars []string) {
	for _, found := range regexp.MustCompile(`(?m)^[^:\s]+:([^:\s]+):([^:\s]+) (\S+)`).FindAllStringSubmatch(string(lock), -1) {
		jars = append(jars, found[3]+"/"+found[1]+"-"+found[2]+".jar")
	}
	return jars
}

func observed(observe *pack.Observe, files []string) (versions []string) {
	home := fstest.MapFS{}
	for _, file := range files {
		home[file] = &fstest.MapFile{}
	}
	for _, glob := range observe.File {
		matches, _ := fs.Glob(home, glob)
		for _, match := range matches {
			if groups := regexp.MustCompile(observe.Pattern).FindStringSubmatch(path.Base(match)); groups != nil {
				versions = append(versions, groups[1])
			}
		}
	}
	return slices.Compact(versions)
}

func TestTheVersionIsFoundInBothLayouts(t *testing.T) {
	for _, name := range []string{"hdfs", "spark", "yarn", "zookeeper"} {
		var service pack.Service
		yamlfile.Decode(readBuiltIn(t, path.Join("mpacks", name, "services", strings.ToUpper(name), "1.0", pack.ServiceFile)), &service)
		software := service.Software
		lock := readBuiltIn(t, "shared/software/"+software.Versions[software.Default].Maven)
		got := [][]string{observed(software.Observe, lockedJars(lock)), observed(software.Observe, apacheArchives)}
		if diff := cmp.Diff([][]string{{software.Default}, {"9.8.7"}}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
