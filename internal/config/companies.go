package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
)

const (
	// CompaniesFile is in the config folder.
	CompaniesFile    = "companies.json"
	companiesVersion = 1
	// AllCompanies is the companyId that stands for every one.
	AllCompanies = "all"
)

// Company is what a person has said of one, since Lumics gives no name or zone for any but the user's own.
type Company struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Timezone is empty if it is not known.
	Timezone string `json:"timezone,omitempty"`
	// Via is the profile whose credential reaches it, if that is another.
	Via string `json:"via,omitempty"`
}

// filedCompany is one that was added under a profile, while that was at an address.
type filedCompany struct {
	Profile string `json:"profile"`
	BaseURL string `json:"baseUrl"`
	Company
}

type companiesFile struct {
	Version   int            `json:"version"`
	Companies []filedCompany `json:"companies"`
}

func (c Config) owns(filed filedCompany) bool {
	return filed.Profile == c.Profile && filed.BaseURL == c.BaseURL
}

func (f Folder) readCompanies() (file companiesFile, _ error) {
	path := f.Path(CompaniesFile)
	text, err := disk.ReadText(path, maxProfilesBytes)
	if f == "" || errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
		return file, nil
	}
	if err == nil {
		text, err = hujson.Standardize(append(text, '\n'))
	}
	if version := gjson.GetBytes(text, "version").Int(); err == nil && version > companiesVersion {
		return file, fmt.Errorf("%s has format %d, from a newer lumics-mcp: upgrade this one", path, version)
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&file)
	}
	for i, filed := range file.Companies {
		if id, bad := ParseCompanyID(filed.ID); bad != nil && err == nil {
			err = fmt.Errorf("the id of %.40q %w", filed.Name, bad)
		} else {
			file.Companies[i].ID = id
		}
	}
	if err != nil {
		return file, fmt.Errorf("%s cannot be read (%w): correct it, or move it away and add the companies again", path, err)
	}
	return file, nil
}

// AddedCompanies are those of this profile.
func (c Config) AddedCompanies() (added []Company, _ error) {
	file, err := c.ConfigDir.readCompanies()
	if err != nil {
		return nil, err
	}
	for _, filed := range file.Companies {
		if c.owns(filed) {
			added = append(added, filed.Company)
		}
	}
	return added, nil
}

// EditCompanies replaces those of this profile, while nobody else can. If edit fails, nothing changes.
func (c Config) EditCompanies(ctx context.Context, edit func([]Company) ([]Company, error)) error {
	return c.ConfigDir.Locked(ctx, func(map[string]Profile) error {
		file, err := c.ConfigDir.readCompanies()
		if err != nil {
			return err
		}
		added, _ := c.AddedCompanies() // The file has just been read.
		if added, err = edit(added); err != nil {
			return err
		}
		file.Version, file.Companies = companiesVersion, slices.DeleteFunc(file.Companies, c.owns)
		for _, company := range added {
			file.Companies = append(file.Companies, filedCompany{c.Profile, c.BaseURL, company})
		}
		text, _ := json.MarshalIndent(file, "", "  ") // It holds only text.
		return disk.WritePrivate(c.ConfigDir.Path(CompaniesFile), append(text, '\n'))
	})
}

// Within gives the settings with only the changes allowed that another profile allows too.
func (c Config) Within(other Config) Config {
	c.ReadOnly, c.NoDelete, c.DryRun = c.ReadOnly || other.ReadOnly, c.NoDelete || other.NoDelete, c.DryRun || other.DryRun
	c.EnableBatchUpdate = c.EnableBatchUpdate && other.EnableBatchUpdate
	c.Toolsets = slices.DeleteFunc(slices.Clone(c.Toolsets), func(t Toolset) bool { return !slices.Contains(other.Toolsets, t) })
	return c
}
