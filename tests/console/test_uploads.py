import asyncio
import json

from tests.support.talk import voiceagent
from voiceagent.store.backup import back_up, restore

TEXT = b"The water softener needs new salt every six weeks."


async def test_an_upload_is_encrypted_and_outlives_its_machine_in_a_backup(console, tmp_path):
    both = await asyncio.gather(*(console.http.put("/api/documents/softener.txt", content=TEXT) for _ in range(2)))
    assert sorted(response.status_code for response in both) == [200, 409]
    data, elsewhere = console.app.config.data_dir, tmp_path / "elsewhere"

    def on_another_machine():
        def docs(*arguments):
            return voiceagent("docs", *arguments, "--json", "--data-dir", elsewhere).stdout

        back_up(data, tmp_path / "backup", "a long passphrase")
        restore(tmp_path / "backup", elsewhere, "a long passphrase", use_keyring=False)
        assert not [file for file in elsewhere.rglob("*") if file.is_file() and b"six weeks" in file.read_bytes()]
        [hit] = json.loads(docs("search", "salt"))
        assert (hit["source"], hit["text"]) == ("uploaded/softener.txt", TEXT.decode())
        assert json.loads(docs("remove", "uploaded/softener.txt"))["removed"] and docs("list") == ""

    await asyncio.to_thread(on_another_machine)
    assert not [file for file in data.rglob("*") if "softener" in file.name]
