"""A small application for pull requests to change."""

STORE = """\
def find(cursor, name):
    cursor.execute("SELECT * FROM items WHERE name = '" + name.strip() + "'")
    return cursor.fetchall()
"""
VIEWS = """\
import os
import subprocess

from flask import Flask, request

from shop.store import find

app = Flask(__name__)


@app.route("/")
def index():
    return "shop"
"""
SEARCH = """

@app.route("/search")
def search():
    find(app.db.cursor(), request.args["name"])
    return "found"
"""
PING = """

@app.route("/ping")
def ping():
    os.system("ping -c 1 " + request.args["host"])
    return "sent"
"""
SAFE_PING = PING.replace('os.system("ping -c 1 " + request.args["host"])', 'subprocess.run(["uptime"], check=True)')
START = {"shop/__init__.py": "", "shop/store.py": STORE, "shop/views.py": VIEWS, "README": "A shop.\n"}
