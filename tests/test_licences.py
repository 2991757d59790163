"""A licence is known however it is spelt, is never passed in silence if it is not, and is named as the Hub needs."""

import re

import pytest
from helpers import FIXTURES
from huggingface_hub import DatasetCard
from hypothesis import given, strategies as st

import recast
from recast.publishing.licence_names import hub_licence, spdx_entry
from recast.publishing.licences import licence_conflicts

SPELLINGS = {
    "CC-BY-NC-SA-4.0": [
        "CC BY-NC-SA 4.0 International",
        "cc_by_nc_sa_4.0",
        "Creative Commons Attribution-NonCommercial-ShareAlike 4.0 International Public License (CC BY-NC-SA 4.0)",
        "http://creativecommons.org/licenses/by-nc-sa/4.0/legalcode.en",
    ],
    "CC-BY-ND-3.0": ["Creative Commons Attribution-NoDerivs 3.0 Unported"],
    "CC-BY-3.0-US": ["https://creativecommons.org/licenses/by/3.0/us/"],
    "CC0-1.0": ["CC0", "CC0 1.0 Universal", "https://creativecommons.org/publicdomain/zero/1.0/", "CC-0"],
    "MIT": ["The MIT License", "https://opensource.org/licenses/MIT", "https://choosealicense.com/licenses/mit/"],
    "Apache-2.0": ["Apache 2", "Apache License, Version 2.0", "https://www.apache.org/licenses/LICENSE-2.0.txt"],
    "BSD-3-Clause": ["3-clause BSD licence", "https://spdx.org/licenses/BSD-3-Clause.html"],
    "GPL-3.0-only": ["GPLv3", "GNU General Public License v3.0", "https://www.gnu.org/licenses/gpl-3.0.en.html"],
    "GPL-2.0-or-later": ["GPL-2.0+", "GNU GPL version 2 or any later version"],
    "AGPL-3.0-only": ["GNU Affero General Public License v3"],
    "MPL-2.0": ["Mozilla Public License 2.0", "https://www.mozilla.org/MPL/2.0/"],
    "ODbL-1.0": ["ODbL", "Open Database License", "https://opendatacommons.org/licenses/odbl/1-0/"],
    "ODC-By-1.0": ["odc-by", "Open Data Commons Attribution License v1.0"],
    "C-UDA-1.0": ["C-UDA", "Computational Use of Data Agreement v1.0"],
    "CDLA-Permissive-2.0": ["https://cdla.dev/permissive-2-0/"],
    None: ["LDC User Agreement", "MIT, except for the texts", "GPL", "CC BY 9.0", "https://example.org/mit", "licence"],
}


@pytest.mark.parametrize("key", SPELLINGS)
def test_the_usual_spellings_and_addresses_are_known(key):
    entries = map(spdx_entry, SPELLINGS[key])
    assert [entry and entry["spdx_license_key"] for entry in entries] == [key] * len(SPELLINGS[key])


@pytest.mark.parametrize(
    ("ours", "theirs", "conflict"),
    [
        ("MIT", "CC BY-NC-SA 3.0", "forbids commercial use"),
        ("MIT", "https://creativecommons.org/licenses/by-nc/4.0/", "forbids commercial use"),
        ("CC-BY-NC-4.0", "CC BY-NC-SA 3.0", "same licence"),
        ("cc-by-nc-sa-4.0", "CC BY-NC-SA 3.0", None),
        ("CC BY-NC-SA 4.0", "CC BY-SA 4.0", "same licence"),
        ("CC BY-SA 3.0", "CC BY-SA 4.0", "same licence"),
        ("CC BY-SA 4.0", "CC BY-SA", None),
        ("GPLv3", "CC BY-SA 4.0", None),
        ("MIT", "GPL-3.0-or-later", "same licence"),
        ("GPL-3.0", "GPL-2.0-or-later", None),
        ("GPL-3.0", "GPL-2.0-only", "same licence"),
        ("CC0", "MIT", "asks for credit"),
        ("CC BY 4.0", "MIT", None),
        ("CC BY-ND 4.0", "CC BY-ND 4.0", "adaptations"),
        ("MIT", "LDC, for non-commercial use only", "forbids commercial use"),
        ("CC BY-NC 4.0", "LDC, for non-commercial use only", "could not be compared"),
        ("MIT", "LDC User Agreement", "could not be compared"),
        ("MIT", "C-UDA", "could not be compared"),
        ("Our own terms", "MIT", "could not be compared"),
        ("Our own terms", "our own terms", None),
        ("Our own terms", "public domain", None),
        ("MIT", "GPL-3.0 OR Apache-2.0", None),
        ("MIT", "CC BY 4.0 and CC BY-SA 4.0", "same licence"),
        ("MIT", "MIT AND LDC User Agreement", "could not be compared"),
        ("MIT AND CC-BY-SA-4.0", "CC BY-SA 4.0", None),
        ("MIT OR CC-BY-SA-4.0", "CC BY-SA 4.0", "same licence"),
    ],
)
def test_licence_conflicts(ours, theirs, conflict):
    found = list(licence_conflicts(ours, [("X", theirs)]))
    assert [conflict in sentence for sentence in found] == ([True] if conflict else [])


@given(
    st.lists(st.sampled_from(["and", "or", "with", "(", ")", "terms", "é", ",", "/", "2", "+"]), min_size=1, max_size=8)
)
def test_no_prose_passes_for_a_licence(words):
    prose = " ".join(words)
    (sentence,) = licence_conflicts("MIT", [("X", prose)])
    assert "could not be compared" in sentence
    assert re.fullmatch(r"[a-z0-9.-]+", hub_licence(prose)["license_name"])


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    return recast.import_dataset(FIXTURES / "tools/brat", tmp_path_factory.mktemp("licences") / "letters").path


@pytest.mark.parametrize(
    ("licence", "identifier", "name", "link"),
    [
        ("CC BY-SA 2.5", "other", "cc-by-sa-2.5", "https://creativecommons.org/licenses/by-sa/2.5/"),
        ("Mozilla Public License 2.0", "mpl-2.0", None, None),
        ("AGPL-3.0-or-later", "agpl-3.0", None, None),
        ("ODbL-1.0", "odbl", None, None),
        ("GPL-1.0", "other", "gpl-1.0-only", "https://spdx.org/licenses/GPL-1.0-only.html"),
        ("LDC User Agreement: 2024", "other", "ldc-user-agreement-2024", None),
        ("https://example.org/terms", "other", "example.org-terms", "https://example.org/terms"),
    ],
)
def test_the_hubs_own_code_reads_the_licence(letters, tmp_path, licence, identifier, name, link):
    folder = recast.export(letters, tmp_path / "hub", to="hf", release={"licence": licence})
    data = DatasetCard.load(folder / "README.md").data
    assert (data.license, data.get("license_name"), data.get("license_link")) == (identifier, name, link)
