@echo off
rem On Windows itself: "make run" opens the app and "make test" runs the tests. Each sets up .venv first.
setlocal
cd /d "%~dp0..\.."
set PYTHON=python
py -3 --version >nul 2>nul && set PYTHON=py -3

if "%~1"=="run" goto setup
if "%~1"=="test" goto setup
echo Usage: packaging\windows\make run, or packaging\windows\make test
exit /b 2

:setup
if exist .venv\Scripts\python.exe goto install
%PYTHON% -m venv .venv
if errorlevel 1 exit /b 1

:install
.venv\Scripts\python -m pip install -q --disable-pip-version-check -r packaging\windows\requirements.txt
if errorlevel 1 exit /b 1
if "%~1"=="run" (.venv\Scripts\python main.py) else (.venv\Scripts\python -m pytest -q -n auto --maxprocesses 4)
exit /b %errorlevel%
