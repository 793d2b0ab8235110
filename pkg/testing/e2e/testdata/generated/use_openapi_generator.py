"""Uses the client that openapi-generator made. The arguments are the API's address and a key."""

import sys

import ginnel

client = ginnel.ApiClient(ginnel.Configuration(host=sys.argv[1], access_token=sys.argv[2]))
links, many, statistics = ginnel.LinksApi(client), ginnel.ManyLinksApi(client), ginnel.StatisticsApi(client)

metadata = {"text": "é", "number": 1, "flag": True, "list": [1, None], "object": {"a": "b"}}
made = links.create_link(ginnel.CreateLink(url="https://example.com/", alias="a/b", metadata=metadata, ttl="never"))
assert (made.metadata, made.expires_at) == (metadata, None), made
assert links.get_link("a/b").metadata == metadata
assert [link.metadata for link in links.list_links().links] == [metadata]
edited = links.patch_link("a/b", ginnel.PatchLink(metadata={"text": None, "more": 2}), if_match="1").metadata
assert "text" not in edited and edited["more"] == 2 and edited["list"] == [1, None], edited

report = many.import_links(b"code,url\ngood,https://example.com/good\nbad,javascript:x\n")
summary = [ginnel.ImportEvent.from_json(line) for line in report.decode().splitlines()][-1].summary
assert (summary.created, summary.refused) == (1, 1), summary

for kind in ["jsonl", "csv"]:
    export = many.export_links(format=kind)
    assert b"https://example.com/good" in export, export
    summary = ginnel.ImportEvent.from_json(many.import_links(export).decode().splitlines()[-1]).summary
    assert (summary.file.format, summary.unchanged, summary.refused) == (kind, 2, 0), summary

assert links.get_qr_code("a/b").startswith(b"\x89PNG\r\n")
assert b"<svg" in links.get_qr_code("a/b", format="svg")

assert statistics.get_report("a/b").clicks == 0 and statistics.get_overview().top_links == []
for table in [statistics.get_report_csv("a/b"), statistics.get_overview_csv()]:
    assert "section,name,count" in table.splitlines()[0], table

assert many.create_batch(ginnel.CreateBatchRequest(links=[ginnel.CreateLink(url="example.com", alias="good")])).results[0].error.code == "conflict"
links.delete_link("good")
try:
    links.get_link("none")
    raise AssertionError("a missing link was found")
except ginnel.ApiException as refusal:
    assert refusal.data.code == "not_found", refusal
