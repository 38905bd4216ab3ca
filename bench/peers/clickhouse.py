"""ClickHouse's engine in this process, through the library that ./dev installs."""

import ctypes
import os
import tempfile
from pathlib import Path

# It must send nothing anywhere, and ask no metadata service for credentials.
SETTINGS = """<clickhouse>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
  <s3><use_environment_credentials>false</use_environment_credentials></s3>
</clickhouse>"""


class ClickHouse:
    """A process has one at most."""

    def __init__(self) -> None:
        self.library = library = ctypes.CDLL(os.environ["PARTINGEST_TEST_CLICKHOUSE"])
        library.chdb_connect.restype = ctypes.POINTER(ctypes.c_void_p)
        library.chdb_query.restype = library.chdb_result_buffer.restype = ctypes.c_void_p
        library.chdb_result_error.restype = ctypes.c_char_p
        library.chdb_result_length.restype = ctypes.c_size_t
        with tempfile.TemporaryDirectory() as folder:
            settings = Path(folder, "config.xml")
            settings.write_text(SETTINGS)
            words = (ctypes.c_char_p * 2)(b"clickhouse", f"--config-file={settings}".encode())
            self.connection = library.chdb_connect(len(words), words)
        if not self.connection:
            raise RuntimeError("ClickHouse did not start")

    def query(self, sql: str, form: str = "JSONCompactEachRow") -> str:
        library, connection = self.library, ctypes.c_void_p(self.connection[0])
        result = ctypes.c_void_p(library.chdb_query(connection, sql.encode(), form.encode()))
        try:
            if error := library.chdb_result_error(result):
                raise RuntimeError(error.decode())
            text = library.chdb_result_buffer(result)
            return ctypes.string_at(text, library.chdb_result_length(result)).decode()
        finally:
            library.chdb_destroy_query_result(result)

    def close(self) -> None:
        self.library.chdb_close_conn(self.connection)
