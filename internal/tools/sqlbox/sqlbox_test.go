package sqlbox

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

var hosts = Table{Name: "hosts", Size: 100, PartedBy: "site", Columns: []Column{
	{Name: "name", Type: Text}, {Name: "site", Type: Text}, {Name: "ip", Type: Address}, {Name: "mac", Type: MAC}, {Name: "seen", Type: Time},
	{Name: "used", Type: Number}, {Name: "up", Type: Boolean}, {Name: "state", Type: Text, Values: []string{"on", "off"}},
}}

var someHosts = [][]string{
	{"sw10", "Zürich", "10.0.0.10", "02:4C:3A:00:00:0D", "2026-07-15T09:00:00Z", "1", "1", "on"},
	{"sw9", "zurich", "10.0.0.9", "", "2026-07-15T18:00:00Z", "2", "0", "on"},
	{"sw09", "Oslo", "2001:DB8::1", "024c.3a00.000e", "2026-07-16T02:00:00Z", "4", "1", "on"},
	{"fw", "Oslo", "9.0.0.1", "", "", "", "1", ""},
}

// sourceOf gives only the columns and the part that are asked for, as the real tables do.
func sourceOf(table Table, all [][]string) Source {
	return func(used Uses) func(Need) (*Rows, error) {
		return func(need Need) (*Rows, error) {
			rows := &Rows{Columns: make([]Cells, len(table.Columns))}
			for id, row := range all {
				if need.Part != "" && !need.Like && compareNames(row[slices.Index(table.ColumnNames(), table.PartedBy)], need.Part) != 0 {
					continue
				}
				for i, text := range row {
					if used[table.Name]>>i&1 == 1 {
						rows.Columns[i].Add(table.Columns[i].Type, TextValue(text))
					}
				}
				rows.Count, rows.IDs = rows.Count+1, append(rows.IDs, int64(id))
			}
			return rows, nil
		}
	}
}

func run(ctx context.Context, text string, limits Limits) (*Result, error) {
	return Run(ctx, Statement{SQL: text, Tables: []Table{hosts}, Limit: 100, Limits: limits, Zone: "America/Chicago"}, sourceOf(hosts, someHosts))
}

func TestValuesCompareByWhatTheyMean(t *testing.T) {
	t.Parallel()
	names := func(rest string) string {
		return "SELECT group_concat(name) v FROM (SELECT name FROM hosts " + rest + ")"
	}
	for text, want := range map[string]any{
		names("ORDER BY ip"):                                   "fw,sw9,sw10,sw09",
		names("ORDER BY ip_order(ip || '') DESC"):              "sw09,sw10,sw9,fw",
		names("WHERE name > 'SW9' OR name = 'sw009'"):          "sw10",
		names("WHERE site = 'ZURICH'"):                         "sw10,sw9",
		names("WHERE ip = '2001:db8:0::0001'"):                 "sw09",
		names("WHERE in_prefix(ip, '10.0.0.8/31')"):            "sw9",
		names("WHERE mac IN ('024c.3a00.000d', 'x')"):          "sw10",
		names("WHERE name REGEXP '^SW\\d$'"):                   "sw9",
		names("WHERE seen > datetime('2026-07-15T12:00:00Z')"): "sw9,sw09",
		// Midnight in Chicago is 05:00 UTC.
		names("WHERE seen < '2026-07-16'"):                                "sw10,sw9,sw09",
		names("WHERE seen < '2026-07-15 12:30'"):                          "sw10",
		"SELECT local(seen) v FROM hosts WHERE name = 'sw09'":             "2026-07-15 21:00:00",
		"SELECT mac(mac) v FROM hosts WHERE name = 'sw09'":                "02:4c:3a:00:00:0e",
		"SELECT regexp_extract('dal-sw-01', '^(\\w+)-') v":                "dal",
		"SELECT in_prefix('10.0.0.0/8', '10.0.0.0/16') v":                 0,
		"SELECT min(used) / max(used) v FROM hosts":                       0.25,
		"SELECT percentile(used, 67) + 10 * median(used) v FROM hosts":    24,
		"SELECT up v FROM hosts WHERE used = 2":                           false,
		"SELECT count(*) v FROM hosts a JOIN hosts b USING (site)":        8,
		"-- A remark; then\nSELECT ';' v /* ; */; ; -- and another; too.": ";",
	} {
		if got, err := run(t.Context(), text, Usual); err != nil || got.Rows[0] != `{"v":`+record.JSON(want)+`}` {
			t.Errorf("%s gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestWhatIsRefusedSaysWhy(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "made.db")
	const onlySelect, oneAtATime = "not_permitted: Only one SELECT", "one statement at a time"
	for text, want := range map[string]string{
		"DELETE FROM hosts": onlySelect, "UPDATE hosts SET up = 0": onlySelect, "WITH a AS (SELECT 1) INSERT INTO hosts (up) SELECT * FROM a RETURNING 1": onlySelect,
		"DROP TABLE hosts": onlySelect, "CREATE TEMP TABLE t AS SELECT 1": onlySelect, "BEGIN": onlySelect, "ANALYZE": onlySelect, "-- nothing": onlySelect,
		"ATTACH '" + file + "' AS a": onlySelect, "VACUUM": onlySelect, "VACUUM INTO '" + file + "'": onlySelect,
		"PRAGMA query_only = OFF": onlySelect, "SELECT * FROM pragma_database_list": onlySelect, "SELECT * FROM SQLITE_MASTER": onlySelect,
		"SELECT load_extension('" + file + "')": onlySelect,
		"SELECT 1; SELECT 2":                    oneAtATime, "SELECT 1;; ATTACH '" + file + "' AS a": oneAtATime, "SELECT 1; VACUUM INTO '" + file + "'": oneAtATime,
		"SELECT 1\x00; SELECT 2": "NUL",

		`SELECT "nosuch"`:                               "single-quotes",
		"SELECT nam FROM hosts":                         "The nearest are: name",
		"SELECT * FROM host":                            "the nearest first: hosts",
		"SELECT cidr_has(1)":                            "in_prefix(ip,cidr)",
		"SELECT * FROM hosts WHERE state = 'up'":        "It can be: on off",
		"SELECT * FROM hosts WHERE up = 'true'":         "1 or 0",
		"SELECT in_prefix('10.0.0.0/8', ip) FROM hosts": "a prefix with its length",
		"SELECT percentile(used, 0.95) FROM hosts":      "from 1 to 100",
		"SELECT name REGEXP '(' FROM hosts":             "RE2",
	} {
		if got, err := run(t.Context(), text, Usual); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a file was made")
	}
	if got, _ := run(t.Context(), "SELECT count(*) FROM hosts WHERE name = 'fv' OR state = 'off'", Usual); len(got.Hints) != 1 || !strings.Contains(got.Hints[0], "The nearest are: fw") {
		t.Errorf("the hints are %q", got.Hints)
	}
}

const endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) "

func TestEachLimitStopsAStatement(t *testing.T) {
	t.Parallel()
	small := Limits{Time: time.Minute, Memory: 2 << 20, ResultBytes: 1 << 20, Rows: 1000}
	brief := small
	brief.Time = 300 * time.Millisecond
	// Each level doubles the expression, while the statement is being prepared.
	var doubling strings.Builder
	doubling.WriteString("WITH t0 AS (SELECT name x FROM hosts)")
	for i := range 40 {
		fmt.Fprintf(&doubling, ", t%d AS (SELECT x || x x FROM t%d)", i+1, i)
	}
	for _, c := range []struct {
		text   string
		limits Limits
		want   string
	}{
		{endless + "SELECT count(*) FROM n", brief, "stopped after running for 300ms"},
		{endless + "SELECT x FROM n WHERE x = 1", brief, "stopped after running for 300ms"},
		{endless + "SELECT x FROM n", small, "more than 1000 rows"},
		{endless + "SELECT zeroblob(10000) || x FROM n ORDER BY 1", small, "more than 2 MiB"},
		{endless + "SELECT median(x) FROM n", small, "more than 2 MiB"},
		{doubling.String() + " SELECT x FROM t40", small, "more than 2 MiB"},
		{"SELECT length(hex(zeroblob(3000000)))", Usual, "4 MiB for one value"},
		{endless + "SELECT hex(zeroblob(100000)) FROM n", small, "come to more than 1 MiB"},
	} {
		if got, err := run(t.Context(), c.text, c.limits); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.100s gives %v, %v; want %q", c.text, got, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := run(ctx, endless+"SELECT count(*) FROM n", small); !fault.Is(err, fault.Timeout) || !strings.Contains(fault.From(err).Message, "cancelled") {
		t.Errorf("a cancelled call gives %v", err)
	}
}

func TestWaitingForRowsIsNotTheStatementsTime(t *testing.T) {
	t.Parallel()
	limits := Usual
	limits.Time = 2 * time.Second
	got, err := Run(t.Context(), Statement{SQL: "SELECT name, name FROM hosts", Tables: []Table{hosts}, Offset: 1, Limit: 1, Limits: limits}, func(used Uses) func(Need) (*Rows, error) {
		time.Sleep(limits.Time)
		return sourceOf(hosts, someHosts)(used)
	})
	if err != nil || got.Total != 4 || fmt.Sprint(got.Rows) != `[{"name":"sw9","name_2":"sw9"}]` {
		t.Errorf("got %v, %v", got, err)
	}
}

// The indexes and parts must change no answer, so a plain table of the same rows gives the expected ones.
func TestAnswersAreThoseOfAPlainTable(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(27, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	table := Table{Name: "t", Size: 60, PartedBy: "p", Columns: []Column{{Name: "id", Type: ID}, {Name: "p", Type: Text}, {Name: "s", Type: Text}, {Name: "n", Type: Number}, {Name: "k", Type: Integer}}}
	plain, _ := sql.Open("sqlite", ":memory:")
	defer plain.Close()
	plain.SetMaxOpenConns(1)
	_, err := plain.Exec("CREATE TABLE t (id TEXT COLLATE NOCASE, p TEXT COLLATE NOCASE, s TEXT COLLATE NOCASE, n REAL, k INTEGER)")
	var all [][]string
	for i := 0; i < 60 && err == nil; i++ {
		row := []string{fmt.Sprint("i", i), pick("a", "b", "c"), pick("x", "X", "y", "1", "2", ""), pick("0", "1", "1.5", "2", ""), pick("0", "1", "2", "")}
		all = append(all, row)
		_, err = plain.Exec("INSERT INTO t VALUES (?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''))", row[0], row[1], row[2], row[3], row[4])
	}
	if err != nil {
		t.Fatal(err)
	}
	condition := func() string {
		return pick("a.p = 'a'", "a.p = 'B'", "b.p IN ('a', 'c')", "b.p LIKE 'c%'", "a.p = b.p", "a.s = char(120)", "a.s = 1", "b.s = a.s", "a.s = b.k", "a.n = b.k", "a.n = '1.5'",
			"b.k = 1.0", "a.id = b.id", "b.id = 'I7'", "a.s IS NULL", "a.n > b.n", "a.s IN (SELECT s FROM t WHERE p = 'b' AND k = 1)")
	}
	for range 12 {
		var counts []string
		for range 25 {
			counts = append(counts, fmt.Sprintf("(SELECT count(*) || '/' || total(a.n) FROM t a %s JOIN t b ON %s WHERE (%s AND %s) OR %s)",
				pick("", "LEFT", "RIGHT"), condition(), condition(), condition(), condition()))
		}
		text := "SELECT " + strings.Join(counts, " || ' ' || ") + " v"
		var want string
		if err := plain.QueryRow(text).Scan(&want); err != nil {
			t.Fatal(err)
		}
		got, err := Run(t.Context(), Statement{SQL: text, Tables: []Table{table}, Limit: 1, Limits: Usual}, sourceOf(table, all))
		if err != nil {
			t.Fatal(err)
		}
		for i, answer := range strings.Fields(record.Parse(got.Rows[0]).Text("v")) {
			if expected := strings.Fields(want)[i]; answer != expected {
				t.Errorf("%s gives %s, want %s", counts[i], answer, expected)
			}
		}
	}
}
