//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/test/e2e/lab"
)

const sparkFile = `
name: lake
hosts: [s1]
services:
  hdfs:
    config:
      hdfs-env: {java_options: &small_jvm ` + smallJVM + `}
  yarn:
    config:
      yarn-env: {java_options: *small_jvm}
      yarn-site:
        yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS: *small_jvm
        # An application master and one executor.
        yarn.nodemanager.resource.memory-mb: 1792
  spark:
    config:
      spark-env: {historyserver_java_options: *small_jvm}
`

const sparkHistory = "spark/historyserver@s1"

// lake is the cluster that the steps of TestSpark share.
type lake struct {
	*lab.Lab
	cluster *lab.Cluster
}

// TestSpark runs SQL from the operator's machine, whose name the cluster does not know.
func TestSpark(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	l.Join("s1")
	s := lake{l, l.Cluster(sparkFile)}

	l.Step("the apply starts the history server", s.apply)
	l.Step("the check passes", s.check)
	l.Step("a user writes a table", s.write)
	l.Step("another user's session reads it, and ends at an error", s.read)
	l.Step("the history server lists the jobs", s.history)
	l.Step("an edit restarts the history server, and uploads no jars", s.edit)
}

func (s lake) apply(*testing.T) {
	s.cluster.Apply().Succeeds()
	s.Equal("the observed version", s.cluster.Instances()[sparkHistory].InstalledVersion, "4.1.4")
}

func (s lake) check(*testing.T) {
	s.Howdah("check", s.cluster.Name+"/spark").Succeeds().Says("read back")
}

// sql starts spark-sql as one of Hadoop's users.
func (s lake) sql(user, statements string) *lab.Command {
	s.T.Helper()
	file := filepath.Join(s.T.TempDir(), "statements.sql")
	s.Must(os.WriteFile(file, []byte(statements), 0o644))
	return s.Howdah("run", s.cluster.Name+"/spark", "--", "spark-sql", "--name", user, "-f", file,
		"--driver-java-options", strings.Trim(smallJVM, `"`)+" -DHADOOP_USER_NAME="+user)
}

func (s lake) write(*testing.T) {
	s.sql("alice", `
		CREATE TABLE trips (city STRING, km INT); -- it's a comment; not a statement
		INSERT INTO trips VALUES ('Zürich; HB', 3), ('Zürich; HB', 4), ('it\'s', NULL), ('gone', 1);;
		/* nor; /* is */ this; */ DELETE FROM trips WHERE city IN ('gone', r'\');
		-- the end`).Succeeds()
}

func (s lake) read(*testing.T) {
	session := s.sql("bob", `
		SELECT city, sum(km) FROM trips GROUP BY city ORDER BY city;
		SHOW TABLES;
		SELECT * FROM nowhere;
		SELECT 'too far'`).Exits(1).Says("TABLE_OR_VIEW_NOT_FOUND")
	s.Equal("its output", session.Stdout(), "Zürich; HB\t7\nit's\tNULL\ndefault\ttrips\tfalse\n")
}

func (s lake) history(*testing.T) {
	url := s.cluster.Record("spark")["SPARK_HISTORY_URL"] + "api/v1/applications"
	type application struct{ ID, Name string }
	var applications []application
	s.Await("three applications to be listed", func() error {
		if s.get(url+"?status=completed", &applications); len(applications) < 3 {
			return fmt.Errorf("it lists %v", applications)
		}
		return nil
	})
	var names []string
	for _, application := range applications {
		names = append(names, application.Name)
		s.Equal(application.ID+" ran on YARN", strings.HasPrefix(application.ID, "application_"), true)
		var jobs []struct{ Status string }
		s.get(url+"/"+application.ID+"/jobs?status=succeeded", &jobs)
		s.Equal(application.Name+" has jobs", len(jobs) > 0, true)
	}
	slices.Sort(names)
	s.Equal("the applications", names, []string{"alice", "bob", "howdah-check"})
}

func (s lake) edit(*testing.T) {
	archive := func() (status struct{ FileStatus struct{ FileID int64 } }) {
		s.get("http://"+s.cluster.NameNode().Address+"/webhdfs/v1/spark/jars/spark-4.1.4.zip?op=GETFILESTATUS&user.name=bob", &status)
		return status
	}
	before := archive()
	s.Equal("the archive is there", before.FileStatus.FileID > 0, true)
	s.cluster.Edit("      spark-env:", "      spark-defaults: {content: spark.executor.memory 2g}\n      spark-env:")
	restarted := s.cluster.Restarts(func() { s.cluster.Apply().Succeeds() })
	s.Equal("what restarted", restarted, []string{sparkHistory})
	s.Equal("the archive", archive(), before)
	defaults := s.cluster.Record("spark")["spark-defaults.conf"]
	for _, line := range []string{"spark.master yarn", "spark.executor.memory 2g"} {
		s.Equal("the record has "+line, strings.Contains(defaults, "\n"+line+"\n"), true)
	}
}

func (s lake) get(url string, into any) {
	s.T.Helper()
	s.Must(json.Unmarshal([]byte(s.Get(url)), into))
}
