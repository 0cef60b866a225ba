"""How libraries for commands, tasks, messages, migrations and servers come to call a project's functions."""

from review_agent.rule.tables import Contract, EventLoops, Library

_CLICK = "click,rich_click,asyncclick,cloup"
_COMMANDS = (
    Contract(
        "command",
        bases="django.core.management{,.base}.{BaseCommand,AppCommand,LabelCommand}",
        methods="*",
    ),
    Contract("command", decorators=f"{{{_CLICK}}}.{{command,group}} *.{{command,group}}"),
    Contract("command", decorators="typer.Typer.{command,callback} *.command", registrars="typer.run fire.Fire"),
    Contract("command", decorators="flask.{Flask,Blueprint}.cli.{command,group} flask.cli.AppGroup.command *.command"),
    Contract("command", decorators="{invoke,fabric}.task nox.session"),
    Contract(
        "command",
        registrars="argparse.ArgumentParser.set_defaults *.set_defaults",
        calls="argparse.ArgumentParser.{parse_args,parse_known_args} optparse.OptionParser.parse_args docopt.docopt",
    ),
    Contract("script", calls="{setuptools,distutils.core}.setup"),
)
_MIGRATIONS = (
    Contract("migration", globals="revision down_revision", methods="upgrade downgrade"),
    Contract("migration", registrars="django.db.migrations{,.operations}.RunPython"),
)
_TASKS = (
    Contract("task", decorators="celery.{shared_task,task,Celery.task} *.{task,periodic_task}"),
    Contract("task", bases="celery.Task", methods="run"),
    Contract("task", decorators="dramatiq.actor {rq.decorators,django_rq}.job {django.tasks,django_tasks}.task"),
    Contract("task", registrars="{rq.Queue,django_rq}.enqueue django_q.tasks.async_task *.enqueue"),
    Contract("task", decorators="huey.contrib.djhuey.task *.{task,db_task,periodic_task,db_periodic_task}"),
    Contract("task", decorators="apscheduler.scheduled_job *.scheduled_job", registrars="*.add_job"),
    Contract("task", registrars="schedule.every.do *.do"),
    Contract("task", registrars="{fastapi,starlette.background}.BackgroundTasks.add_task *.add_task"),
)
_CONSUMERS = (
    Contract(
        "consumer",
        bases="channels.generic.websocket.{,Async}{,Json}WebsocketConsumer",
        methods="connect receive receive_json disconnect",
    ),
    Contract("consumer", bases="tornado.websocket.WebSocketHandler", methods="open on_message on_close"),
    Contract("consumer", bases="socketserver.{Base,Stream,Datagram}RequestHandler", methods="handle"),
    Contract(
        "consumer",
        bases="http.server.{Base,Simple}HTTPRequestHandler",
        methods="do_GET do_POST do_PUT do_PATCH do_DELETE do_HEAD",
    ),
    Contract("consumer", bases="asyncio.{,Datagram}Protocol", methods="data_received datagram_received"),
    Contract("consumer", registrars="asyncio.start_{,unix_}server websockets{,.server,.asyncio.server}.serve"),
    Contract("consumer", registrars="{pika,aio_pika}.consume *.{basic_consume,consume}"),
    Contract("consumer", decorators="{faust,faststream}.subscriber *.{agent,subscriber}"),
    Contract("consumer", decorators="{socketio,flask_socketio}.on *.{on,event}"),
    Contract("consumer", decorators="{discord,slack_bolt,aiogram}.event *.{event,command,listener,message,action}"),
)
_START_UP = (
    Contract("start-up", bases="django.apps{,.config}.AppConfig", methods="ready"),
    Contract("start-up", decorators="{fastapi,starlette}.on_event *.on_event"),
    Contract("start-up", decorators="quart.before_serving *.{before_serving,after_serving}"),
    Contract("start-up", decorators="sanic.before_server_start *.{before,after}_server_{start,stop}"),
    Contract("start-up", registrars="fastapi.FastAPI starlette.applications.Starlette"),
    Contract(
        "start-up",
        calls="""{flask.Flask,quart.Quart,sanic.Sanic,flask_socketio.SocketIO,uvicorn,bottle,bottle.Bottle}.run
            aiohttp.web.run_app waitress.serve cherrypy.quickstart tornado.web.Application.listen
            flask.Flask quart.Quart fastapi.FastAPI starlette.applications.Starlette
            {aiohttp,tornado}.web.Application""",
    ),
    Contract(
        "start-up", calls="{socketserver,http,wsgiref,asyncio,gevent}.serve_forever *.{serve_forever,run_forever}"
    ),
)
_LOOPS = EventLoops(
    runners="""{asyncio,anyio,trio,uvloop}.run *.run_until_complete asgiref.sync.async_to_sync
        {rq.Queue,django_rq}.enqueue""",
    spawners="""asyncio.{ensure_future,gather,wait,as_completed,start_server,start_unix_server}
        websockets{,.server,.asyncio.server}.serve aiohttp.web.{TCP,Unix}Site
        *.{create_task,start_soon,create_server}""",
    joiners="asyncio.gather",
    relays="""asyncio.{wait_for,shield,to_thread} functools.partial threading.Thread multiprocessing.Process
        builtins.{map,filter,sorted,min,max} *.{submit,map,imap,starmap,run_in_executor}""",
)

ENTRY_POINTS = Library(
    modules="",
    conventions={"command": "command", "command line": f"{{{_CLICK},typer}}"},
    providers=(*_START_UP, *_CONSUMERS, *_TASKS, *_MIGRATIONS, *_COMMANDS, _LOOPS),
)
