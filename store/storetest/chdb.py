"""Runs ClickHouse's command line, from the library in the package chdb.

Usage: python3 chdb.py LIBRARY ARGUMENT...
"""
import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])
library.chdb_query_cmdline.restype = ctypes.c_void_p
library.chdb_result_error.argtypes = [ctypes.c_void_p]
library.chdb_result_error.restype = ctypes.c_char_p

arguments = [word.encode() for word in ["clickhouse", *sys.argv[2:]]]
result = library.chdb_query_cmdline(len(arguments), (ctypes.c_char_p * len(arguments))(*arguments))
sys.exit(library.chdb_result_error(result))
