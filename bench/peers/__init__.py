"""The programs that partingest is measured against."""
