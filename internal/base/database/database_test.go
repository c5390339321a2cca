package database

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
)

func TestManyFilesKeepFewConnections(t *testing.T) {
	folder := t.TempDir()
	defer CloseUnder(folder)
	files := make([]*sql.DB, 2*warmFiles)
	for round := range 2 {
		for i := range files {
			db, err := Open(filepath.Join(folder, fmt.Sprint(i, ".db")), "CREATE TABLE rounds (n)")
			if err != nil {
				t.Fatal(err)
			}
			if _, err := db.Exec("INSERT INTO rounds VALUES (?)", round); err != nil {
				t.Fatal(err)
			}
			files[i] = db
		}
	}
	for i, db := range files {
		var rows int
		if err := db.QueryRow("SELECT count(*) FROM rounds").Scan(&rows); err != nil || rows != 2 {
			t.Errorf("file %d has %d rows (%v), want 2", i, rows, err)
		}
		if connected, want := db.Stats().OpenConnections > 0, i >= warmFiles; connected != want {
			t.Errorf("file %d keeps a connection: %t, want %t", i, connected, want)
		}
	}
}
