name: SQL Server

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  behaviour:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { version: 2019, collation: SQL_Latin1_General_CP1_CI_AS }
          - { version: 2022, collation: Latin1_General_100_CS_AS }
    services:
      sql-server:
        image: mcr.microsoft.com/mssql/server:${{ matrix.version }}-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_SA_PASSWORD: Throwaway_1234
          MSSQL_COLLATION: ${{ matrix.collation }}
        ports: ["1433:1433"]
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -b -S localhost -U sa -P Throwaway_1234 -Q 'SELECT 1'"
          --health-interval 10s --health-retries 18
    env:
      FASTLOAD_TEST_MSSQL_URL: mssql://sa:Throwaway_1234@127.0.0.1:1433/master?trustServerCertificate=true
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable
      - run: cargo build --locked
      - run: pip install -r tests/requirements.txt
      - run: pytest tests/databases -k mssql -rs
